//! The manual is true: its reference is current, its links lead somewhere, and its HCL and commands run.

use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::Regex;

use crate::support::{Cli, Cloud, PROVIDER, Running, Workspace, eventually, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SERVER: &str =
    "resource \"steady_server\" \"web\" {\nname = \"web\"\nflavor = \"m1.tiny\"\nimage = \"cirros\"\n}\n";

/// Pages that a reader follows in one shell, from an empty folder.
const WALKTHROUGHS: [&str; 2] = ["docs/guides/tutorial.md", "docs/guides/ci.md"];

/// Commands that build the project, each with the file that runs it.
const RUN_ELSEWHERE: [(&str, &str); 5] = [
    ("make demo", ".ci/run"),
    ("make test", ".ci/run"),
    ("make campaign", ".ci/run"),
    ("cargo install --locked --path .", "scripts/test-release"),
    ("examples/refresh-after-503/run", "tests/terraform/faults/example.rs"),
];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let visible = entries.filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with('.'));
    visible.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn in_project(path: &str) -> PathBuf {
    Path::new(ROOT).join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn pages() -> Vec<PathBuf> {
    let docs = files_under(&in_project("docs")).into_iter().filter(|path| path.extension().unwrap() == "md");
    docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(in_project)).collect()
}

fn without_layout(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The language and the text of each fenced block.
fn blocks_of(page: &str) -> Vec<[&str; 2]> {
    let fence = Regex::new(r"(?ms)^ *```(\w*)\n(.*?)^ *```").unwrap();
    fence.captures_iter(page).map(|block| block.extract::<2>().1).collect()
}

/// The parts of a quotation that `text` lacks. `…` stands for anything.
fn missing_from(text: &str, quotation: &str) -> Vec<String> {
    quotation.split(['…', '\n']).map(without_layout).filter(|part| !text.contains(part)).collect()
}

/// Puts `terraform` and the provider on the PATH, and answers Terraform's question for the reader.
fn prepare_shell(workspace: &mut Workspace) {
    let programs = [Cli::Terraform.path(), Path::new(PROVIDER)].map(|program| program.parent().unwrap().to_owned());
    let path = env::join_paths(programs.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    workspace.env("PATH", path).env("TF_CLI_ARGS_apply", "-auto-approve").env("TF_CLI_ARGS_destroy", "-auto-approve");
}

#[test]
fn the_reference_pages_are_what_the_docs_command_writes() {
    let cloud = Cloud::sandbox();
    let workspace = cloud.terraform();
    workspace.steady(&["docs"]).succeeded();
    let mut written = files_under(&workspace.path("docs"));
    for page in &written {
        let name = page.strip_prefix(workspace.path("")).unwrap();
        assert!(read(page) == read(&Path::new(ROOT).join(name)), "{} is stale; run `make docs`", name.display());
        assert!(read(page).contains("## Example\n\n```terraform"), "{} has no example", name.display());
    }
    written.retain(|page| !page.ends_with("index.md"));
    let folders = ["resources", "ephemeral-resources", "data-sources", "list-resources", "actions"];
    let kept = folders.iter().flat_map(|folder| files_under(&in_project("docs").join(folder)));
    assert_eq!(kept.count(), written.len(), "docs/ has a page for something that no longer exists");
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)#?([^):]*)\)").unwrap();
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for page in pages() {
        for (link, [file, anchor]) in link.captures_iter(&read(&page)).map(|link| link.extract()) {
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_heading = |line: &str| line.starts_with('#') && anchor_of(line) == anchor;
            let exists = target.exists() && (anchor.is_empty() || read(&target).lines().any(is_heading));
            assert!(exists, "{} has the broken link {link}", page.display());
        }
    }
}

#[test]
fn every_message_on_the_page_of_errors_is_in_the_source() {
    let source = String::from_iter(files_under(&in_project("src")).iter().map(|file| read(file)));
    let source = without_layout(&source.replace("\\\n", "").replace("\\\"", "\""));
    let page = read(&in_project("docs/guides/errors.md"));
    let quotation = Regex::new(r#"(?m)^\| "(.*?)" \|"#).unwrap();
    assert!(quotation.is_match(&page));
    let missing = Vec::from_iter(quotation.captures_iter(&page).flat_map(|row| missing_from(&source, &row[1])));
    assert!(missing.is_empty(), "Steady no longer says {missing:#?}");
}

#[test]
fn the_tutorial_runs_from_an_empty_folder_and_prints_what_it_shows() {
    walk_through(WALKTHROUGHS[0]);
}

#[test]
fn the_guide_to_ci_runs_from_an_empty_folder() {
    walk_through(WALKTHROUGHS[1]);
}

/// Runs a page as one script. A block of HCL names its file in its first line, and a block of text quotes the output.
fn walk_through(page: &str) {
    let (page, mut script, mut quoted) = (read(&in_project(page)), "set -e\ncd empty\n".to_owned(), String::new());
    for [language, block] in blocks_of(&page) {
        match language {
            "hcl" => {
                let file = block.lines().next().unwrap().strip_prefix("# ").expect("a block of HCL names its file");
                script += &format!("cat > {file} <<'END'\n{block}END\n");
            }
            // The reader leaves this running in a second terminal.
            "sh" if block.starts_with("terraform-provider-steady sandbox") && block.lines().count() == 1 => {
                script += &format!("{} &\ntrap \"kill $!\" EXIT\n", block.trim());
                script += "until [ -f clouds.yaml ]; do kill -0 $!; sleep 0.1; done\n";
            }
            "sh" => script.extend(block.split_inclusive('\n').filter(|line| !is_run_elsewhere(line))),
            "text" => quoted += block,
            other => panic!("a block is in {other:?}"),
        }
    }
    let cloud = Cloud::sandbox();
    let mut workspace = cloud.terraform();
    prepare_shell(&mut workspace);
    // Without the tests' own way of finding the provider.
    workspace.write("home/terraformrc", "");
    fs::create_dir(workspace.path("empty")).unwrap();
    let output = Running::start(workspace.command("bash").args(["-c", &script])).wait().succeeded();
    let missing = missing_from(&without_layout(&format!("{}\n{}", output.stdout, output.stderr)), &quoted);
    assert!(missing.is_empty(), "{output}\nThat lacks {missing:#?}");
}

#[test]
fn every_block_of_hcl_or_shell_comes_from_an_example_or_runs() {
    let examples: Vec<_> =
        files_under(&in_project("examples")).iter().map(|file| without_layout(&read(file))).collect();
    let is_example = |block: &str| {
        block.split("\n\n").all(|part| examples.iter().any(|example| example.contains(&without_layout(part))))
    };
    for page in pages().into_iter().filter(|page| !WALKTHROUGHS.iter().any(|name| page.ends_with(name))) {
        let contents = read(&page);
        let mut blocks = blocks_of(&contents);
        blocks.retain(|[language, _]| !["text", "json"].contains(language));
        if page.ends_with("migrating.md") || blocks.iter().all(|[_, block]| is_example(block)) {
            // The moves need the Go provider's state, which the test of examples/migration supplies.
            assert!(blocks.iter().all(|[_, block]| is_example(block)), "{} strays from its example", page.display());
            continue;
        }
        println!("{}", page.display());
        let cloud = Cloud::sandbox_with(|options| options.build_seconds = 0.0);
        let reader = Reader::new(&cloud);
        for [language, block] in blocks {
            match language {
                "hcl" | "terraform" if block.starts_with("resource") && is_example(block) => {}
                "hcl" | "terraform" => reader.follow_hcl(&reader.with_real_ids(block)),
                "sh" if block.contains(" migrate ") => assert!(is_example(block), "{block} strays from its example"),
                "sh" | "shell" => reader.follow_commands(&reader.with_real_ids(block)),
                other => panic!("{} has a block in {other:?}", page.display()),
            }
        }
    }
}

/// Follows one page from top to bottom, in a project that already has a server and an address.
struct Reader<'a> {
    workspace: Workspace<'a>,
    server_id: String,
    ip: String,
}

impl<'a> Reader<'a> {
    fn new(cloud: &'a Cloud) -> Self {
        let earlier = cloud.terraform();
        earlier.config(&format!("{SERVER}resource \"steady_address\" \"spare\" {{}}")).apply();
        let mut workspace = cloud.terraform();
        prepare_shell(&mut workspace);
        let clouds_yaml = workspace.path("clouds.yaml");
        workspace.env("OS_CLIENT_CONFIG_FILE", clouds_yaml);
        workspace.write("examples/quickstart/main.tf", &read(&in_project("examples/quickstart/main.tf")));
        let ip = text(&earlier.attributes("steady_address.spare")["ip"]);
        Self { workspace, server_id: earlier.id("steady_server.web"), ip }
    }

    fn with_real_ids(&self, block: &str) -> String {
        let block = Regex::new("[0-9a-f]{8}-[0-9a-f-]{27}").unwrap().replace_all(block, &self.server_id);
        let mirror = self.workspace.path("mirror");
        let block =
            block.replace("203.0.113.7", &self.ip).replace("/opt/terraform/providers", mirror.to_str().unwrap());
        block.replace("mycloud", "sandbox").replace("project_name = \"staging\"", "project_name = \"other\"")
    }

    fn follow_hcl(&self, block: &str) {
        let workspace = &self.workspace;
        let ready = match block.split_whitespace().next().unwrap() {
            "import" => return self.follow_commands_in_new_folder(block, "terraform plan -generate-config-out=new.tf"),
            "list" => workspace.write("main.tfquery.hcl", block),
            "provider_installation" => {
                workspace.write("home/terraformrc", block).steady(&["install", "--dir", "mirror"]).succeeded();
                workspace.run(&["init"]).succeeded();
                workspace
            }
            "provider" if block.contains("alias") => {
                let block = block.replacen('{', "{\ncloud = \"sandbox\"", 1);
                workspace
                    .config(&format!("{block}resource \"steady_address\" \"there\" {{ provider = steady.staging }}"))
            }
            "provider" => workspace.write("provider.tf", block).config(SERVER),
            "terraform" => workspace.write("versions.tf", block).config(SERVER),
            "data"
                if let Some(name) =
                    block.split('"').nth(1).filter(|name| block.contains(&format!("{name}.example.id"))) =>
            {
                workspace.write("data.tf", block).example(&format!("resources/{name}/resource.tf"))
            }
            "action" => workspace.config(&format!("{SERVER}{block}")),
            _ => workspace.config(block),
        };
        ready.run(&["apply"]).succeeded();
    }

    fn follow_commands_in_new_folder(&self, configuration: &str, commands: &str) {
        self.workspace.write("new/main.tf", configuration);
        self.follow_commands(&format!("cp versions.tf provider.tf new\ncd new\n{commands}"));
    }

    fn follow_commands(&self, block: &str) {
        let workspace = &self.workspace;
        let script: Vec<_> = block.lines().filter(|line| !is_run_elsewhere(line)).collect();
        if block.contains("terraform init") {
            // Without the tests' own way of finding the provider.
            workspace.write("home/terraformrc", "");
        }
        let mut shell = workspace.command("bash");
        if let [line] = script[..]
            && line.contains(" sandbox --")
        {
            fs::remove_file(workspace.path("clouds.yaml")).unwrap();
            let mut sandbox = Running::start(shell.args(["-c", &format!("exec {line}")]));
            eventually("the sandbox is ready", || sandbox.has_ended() || workspace.path("clouds.yaml").exists());
            return drop(workspace.config(SERVER).run(&["plan"]).succeeded());
        }
        // 2 is how `orphans` reports a finding.
        let script = format!("trap '[ $? = 2 ] || exit 1' ERR\n{}", script.join("\n"));
        Running::start(shell.args(["-c", &script])).wait().succeeded();
    }
}

fn is_run_elsewhere(line: &str) -> bool {
    let runner = RUN_ELSEWHERE.iter().find(|(command, _)| line.starts_with(command));
    runner.is_some_and(|(command, file)| read(&in_project(file)).contains(command))
}
