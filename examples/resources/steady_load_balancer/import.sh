#!/bin/sh
terraform import steady_load_balancer.example 5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60
