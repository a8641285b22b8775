#!/bin/sh
# By its name, which takes the servers worker-0, worker-1 and so on. A fleet's id works too, and so do the ids of any
# servers, in order and with commas between.
terraform import steady_fleet.example worker
