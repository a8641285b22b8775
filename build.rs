//! Compiles `proto/` with protox, which needs no `protoc`, and embeds the examples that the reference pages show.

use std::{env, error::Error, fs, path::Path};

const EXAMPLE_KINDS: [&str; 5] = ["resources", "ephemeral-resources", "data-sources", "list-resources", "actions"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["provider.proto", "controller.proto"], ["proto"])?;
    tonic_prost_build::configure().build_client(false).compile_fds(descriptors)?;
    embed_examples()
}

/// Takes configuration and scripts alone: someone may have run an example in place, and left a state there.
fn embed_examples() -> Result<(), Box<dyn Error>> {
    let mut files = Vec::new();
    for kind in EXAMPLE_KINDS {
        println!("cargo::rerun-if-changed=examples/{kind}");
        for folder in fs::read_dir(Path::new("examples").join(kind))? {
            let folder = folder?;
            for file in fs::read_dir(folder.path())? {
                let file = file?;
                let name = file.file_name().to_string_lossy().into_owned();
                if name != "provider.tf" && [".tf", ".tfquery.hcl", ".sh"].iter().any(|ending| name.ends_with(ending)) {
                    let page = format!("{kind}/{}", folder.file_name().to_string_lossy());
                    files.push((page, name, fs::read_to_string(file.path())?.replace('\r', "")));
                }
            }
        }
    }
    files.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("examples.rs"), format!("&{files:?}"))?)
}
