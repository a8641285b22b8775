#!/bin/sh
# By the id of the subnet, the destination and the next hop.
terraform import steady_subnet_route.example 5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60/192.168.0.0/16/10.20.0.254
