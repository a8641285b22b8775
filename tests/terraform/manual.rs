//! The manual is true: its reference is current, its links lead somewhere, and its HCL and commands run.

use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::Regex;

use crate::support::{Cli, Cloud, PROVIDER, Running, Workspace, eventually, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SERVER: &str =
    "resource \"steady_server\" \"web\" {\nname = \"web\"\nflavor = \"m1.tiny\"\nimage = \"cirros\"\n}\n";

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
fn every_link_leads_to_a_file() {
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for page in pages() {
        for target in link.captures_iter(&read(&page)) {
            assert!(page.with_file_name(&target[1]).exists(), "{} links to {}", page.display(), &target[1]);
        }
    }
}

#[test]
fn every_block_of_hcl_or_shell_comes_from_an_example_or_runs() {
    let examples: Vec<_> =
        files_under(&in_project("examples")).iter().map(|file| without_layout(&read(file))).collect();
    let is_example = |block: &str| {
        block.split("\n\n").all(|part| examples.iter().any(|example| example.contains(&without_layout(part))))
    };
    let fence = Regex::new(r"(?ms)^ *```(\w*)\n(.*?)^ *```").unwrap();
    for page in pages() {
        let contents = read(&page);
        let blocks = fence.captures_iter(&contents).map(|block| block.extract::<2>().1);
        let blocks: Vec<_> = blocks.filter(|[language, _]| !["text", "json"].contains(language)).collect();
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
        let programs = [Cli::Terraform.path(), Path::new(PROVIDER)].map(|program| program.parent().unwrap().to_owned());
        let path =
            env::join_paths(programs.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let clouds_yaml = workspace.path("clouds.yaml");
        workspace.env("PATH", path).env("TF_CLI_ARGS_apply", "-auto-approve").env("OS_CLIENT_CONFIG_FILE", clouds_yaml);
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
