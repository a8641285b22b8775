#!/bin/sh
# Undoes move.sh.
set -e

terraform state push -force before-steady.tfstate
git restore .
find . \( -name 'steady_moved*.tf' -o -name 'steady_provider*.tf' \) -delete
terraform init
terraform plan
