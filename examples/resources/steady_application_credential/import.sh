#!/bin/sh
terraform import steady_application_credential.example 7f0c3a1e5b9d4c2f8a6e1d3b5c7a9e02
