data "steady_image" "example" {
  name = "debian-12"
}

output "image_id" { value = data.steady_image.example.id }
