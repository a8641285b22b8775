//! Credentials reach Keystone, and nothing else.

use serde_json::{Value, json};

use crate::support::{Cli, Cloud, Workspace, text};

const PASSWORD: &str = "correct-horse-battery";
const SERVER: &str = r#"
resource "steady_server" "web" {
  name           = "web"
  flavor         = local.flavor
  image          = local.image
  public_address = true
}
"#;

#[test]
fn no_password_secret_or_token_shows_in_a_trace_an_error_or_the_state() {
    // This also finds the tokens that the provider gets for itself.
    let any_token = regex::Regex::new("gAAAAA[0-9a-f]{32}").unwrap();
    for cli in Cli::BOTH {
        let cloud = Cloud::sandbox_with(|options| options.build_seconds = 0.0);
        let clouds: Value = serde_saphyr::from_str(&cloud.clouds_yaml()).unwrap();
        let application_secret = text(&clouds["clouds"]["sandbox-app"]["auth"]["application_credential_secret"]);
        let token = cloud.api.token();
        cloud.set(json!({ "password": PASSWORD }));
        assert!(any_token.is_match(&token));

        for (secret, block) in [
            (PASSWORD, format!("cloud = \"sandbox\"\npassword = {PASSWORD:?}")),
            (&token, format!("cloud = \"sandbox\"\ntoken = {token:?}")),
            (&application_secret, "cloud = \"sandbox-app\"".to_owned()),
        ] {
            let mut workspace = Workspace::new(&cloud, cli);
            workspace.env("TF_LOG", "trace").provider(&block).config(SERVER);
            cloud.fault(
                json!({ "path": "/auth/tokens", "reply": { "status": 400, "message": format!("bad: {secret}") } }),
            );
            let refused = workspace.apply_fails().says(&["bad: (hidden)"]);
            let applied = workspace.apply();
            assert!(applied.stderr.contains("POST http"), "the trace lacks the provider's own lines");

            for shown in
                [refused.stdout, refused.stderr, applied.stdout, applied.stderr, workspace.read("terraform.tfstate")]
            {
                assert!(!shown.contains(secret), "a secret shows with {block}");
                assert_eq!(any_token.find(&shown).map(|found| found.as_str()), None);
            }
        }
    }
}
