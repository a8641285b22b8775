#!/bin/sh
# By the pool's id and the member's.
terraform import steady_lb_member.example 5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60/9b2e4d71-3c5a-4f08-b6d9-7e1a0c8f2d43
