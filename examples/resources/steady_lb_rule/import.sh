#!/bin/sh
# By the policy's id and the rule's.
terraform import steady_lb_rule.example 5c1f0e7a-8d2b-4c6e-9a3f-1b7d4e2c8f60/9b2e4d71-3c5a-4f08-b6d9-7e1a0c8f2d43
