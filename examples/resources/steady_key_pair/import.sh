#!/bin/sh
# By its name, as the user who owns it.
terraform import steady_key_pair.example deploy
