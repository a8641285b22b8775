resource "steady_key_pair" "example" {
  name = "deploy"
  # Or file("~/.ssh/id_ed25519.pub"). This one is a placeholder that nobody can sign in with.
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ deploy"
}
