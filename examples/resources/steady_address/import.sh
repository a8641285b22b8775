#!/bin/sh
# By its IP or its id.
terraform import steady_address.example 203.0.113.7
