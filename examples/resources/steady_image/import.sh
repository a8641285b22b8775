#!/bin/sh
# By its id. The configuration needs no `file` or `url`.
terraform import steady_image.example 5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60
