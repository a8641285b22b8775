//! The variables and folders that settings are looked up in.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

pub struct Environment {
    pub variables: BTreeMap<String, String>,
    pub working_folder: PathBuf,
    pub home: Option<PathBuf>,
    /// The machine-wide `/etc`.
    pub etc: PathBuf,
}

impl Environment {
    pub fn of_process() -> Self {
        let variables =
            env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        // Windows ignores the case of a name, and spells one of its own `ProgramData`.
        let spelling = |name: String| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        Self {
            variables: variables.map(|(name, value)| (spelling(name), value)).collect(),
            working_folder: env::current_dir().unwrap_or_default(),
            home: env::home_dir(),
            etc: "/etc".into(),
        }
    }

    /// A variable that is set and not empty, without the `\r` that an openrc file saved on Windows leaves on it.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim_end_matches('\r')).filter(|value| !value.is_empty())
    }

    /// A path as a user wrote it: `~` is the home folder, and a relative one starts at the working folder.
    pub fn path(&self, text: &str) -> PathBuf {
        match (Path::new(text).strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.working_folder.join(text),
        }
    }

    /// The folders that the `openstack` command searches for `clouds.yaml`, in its order.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let variable = |name| self.get(name).map(PathBuf::from);
        let in_home = |folder| self.home.as_ref().map(|home| home.join(folder));
        let (user, site) = match env::consts::OS {
            "windows" => {
                let vendor_folder = |name| variable(name).map(|folder| folder.join("OpenStack"));
                (vendor_folder("LOCALAPPDATA"), Vec::from_iter(vendor_folder("PROGRAMDATA")))
            }
            "macos" => (in_home("Library/Application Support"), vec!["/Library/Application Support".into()]),
            _ => (
                variable("XDG_CONFIG_HOME"),
                self.get("XDG_CONFIG_DIRS")
                    .map_or(vec![self.etc.join("xdg")], |folders| env::split_paths(folders).collect()),
            ),
        };
        let parents = user.into_iter().chain(in_home(".config")).chain(site).chain([self.etc.clone()]);
        let mut folders = vec![self.working_folder.clone()];
        folders.extend(parents.map(|parent| parent.join("openstack")));
        folders.dedup();
        folders
    }
}
