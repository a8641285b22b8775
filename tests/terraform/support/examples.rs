//! The folders of examples/, fitted to the cloud under test.

use std::fs;
use std::path::PathBuf;

use regex::Regex;

use super::Workspace;

pub fn example_path(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)
}

impl Workspace<'_> {
    /// Makes a file of examples/ the configuration, with this cloud's own flavor, image and networks, and with the
    /// prefix before each name.
    #[track_caller]
    pub fn example(&self, path: &str) -> &Self {
        let hcl = fs::read_to_string(example_path(path)).unwrap_or_else(|_| panic!("examples/{path} is missing"));
        if let Ok(disk) = fs::read_to_string(example_path(path).with_file_name("disk.img")) {
            self.write("disk.img", &disk);
        }
        // On a real cloud the provider runs in another folder.
        let hcl = hcl.replace("${path.module}", "${abspath(path.module)}");
        let locals =
            [("m1.small", "flavor"), ("debian-12", "image"), ("private", "network"), ("public", "public_network")];
        let hcl =
            locals.iter().fold(hcl, |hcl, (name, local)| hcl.replace(&format!("{name:?}"), &format!("local.{local}")));
        self.config(&Regex::new(r#"(?m)^( +name += ")"#).unwrap().replace_all(&hcl, "${1}$${local.prefix}-"))
    }

    /// The types that the provider's schema has under `resource_schemas` or `data_source_schemas`.
    pub fn types(&self, section: &str) -> Vec<String> {
        let schema = self.run(&["providers", "schema", "-json"]).succeeded().json();
        let types = schema["provider_schemas"]["terraform.local/steady/steady"][section].as_object();
        types.unwrap().keys().cloned().collect()
    }
}
