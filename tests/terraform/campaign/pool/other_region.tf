# The change destroys: steady_server.moves

locals {
  region = local.changed ? "RegionOne" : "RegionTwo"
}

data "steady_image" "newest" {
  region      = local.region
  name_regex  = "^cirros"
  most_recent = true
}

data "steady_images" "all" {
  region     = local.region
  visibility = "public"

  lifecycle {
    postcondition {
      condition     = contains(self.images[*].id, data.steady_image.newest.id)
      error_message = "The list lacks an image."
    }
  }
}

data "steady_flavor" "smallest" {
  region    = local.region
  min_vcpus = 1
}

data "steady_flavor" "special" {
  extra_specs = { "hw_rng:allowed" = "True" }
}

data "steady_network" "public" {
  region   = local.region
  external = true
}

data "steady_quota" "all" {}
data "steady_project" "me" {}
data "steady_availability_zones" "all" {}

resource "steady_server" "moves" {
  region         = local.region
  name           = data.steady_project.me.name
  flavor         = data.steady_flavor.smallest.id
  image          = data.steady_image.newest.id
  public_address = true
  public_network = data.steady_network.public.id
}
