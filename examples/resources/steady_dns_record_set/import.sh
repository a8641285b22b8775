#!/bin/sh
# By ZONE/NAME/TYPE, where ZONE is a name or an id, or by ZONE_ID/RECORD_SET_ID.
terraform import steady_dns_record_set.example shop.example/www.shop.example/A
