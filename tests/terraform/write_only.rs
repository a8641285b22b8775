//! `user_data_wo`.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha1::{Digest, Sha1};

use crate::support::{Cli, Cloud, Kind, Running, Workspace};

const MARKER: &str = "marker-7f3a9c-secret";
const WEB: &str = r#"
variable "cloud_init" {
  type      = string
  ephemeral = true
}

resource "steady_server" "web" {
  name                 = "web"
  flavor               = local.flavor
  image                = local.image
  user_data_wo         = var.cloud_init
  user_data_wo_version = 1
}
"#;

#[test]
fn user_data_wo_reaches_the_cloud_but_not_the_plan_the_state_or_the_log() {
    let (encoded, digest) = (BASE64_STANDARD.encode(MARKER), format!("{:x}", Sha1::digest(MARKER)));
    let traces = [MARKER, &encoded, &digest];
    for cli in Cli::BOTH {
        let cloud = Cloud::stock();
        let mut workspace = Workspace::new(&cloud, cli);
        workspace.env("TF_VAR_cloud_init", MARKER).env("TF_LOG_PROVIDER", "trace");
        workspace.config(WEB).run(&["plan", "-out=plan"]).succeeded().never_says(&traces);
        let unpacked = Running::start(workspace.command("unzip").args(["-p", "plan"])).wait();
        unpacked.succeeded().says(&["user_data_wo_version"]).never_says(&traces);
        workspace.run(&["apply", "plan"]).succeeded().never_says(&traces);
        assert_eq!(cloud.made(Kind::Server)[0]["sandbox"]["user_data"], encoded);
        assert!(!traces.iter().any(|trace| workspace.read("terraform.tfstate").contains(trace)));

        workspace.env("TF_VAR_cloud_init", "another").assert_no_changes();
        assert_eq!(workspace.config(&WEB.replace("= 1", "= 2")).plan(), ["replace steady_server.web"]);
    }
}
