//! The tables of the data sources and of the provider block, which have no state to move.

use crate::lifecycle::migration::{
    draft::{Draft, Outcome},
    expression::Expr,
    table::{
        ALL_TAGS, Row, TENANT, Table, Unset, attribute, dropped, renamed, repeated, rewritten, same, unmanaged,
        unreported,
    },
};

pub const PROVIDER: Table = Table::new(
    &["openstack"],
    &[
        same("cloud region auth_url user_id password token insecure cacert_file cert key").unset(Unset::Nothing),
        same("user_domain_name user_domain_id project_domain_name project_domain_id").unset(Unset::Nothing),
        same("application_credential_id application_credential_name application_credential_secret")
            .unset(Unset::Nothing),
        renamed("user_name", "username").unset(Unset::Nothing),
        renamed("tenant_name", "project_name").unset(Unset::Nothing),
        renamed("tenant_id", "project_id").unset(Unset::Nothing),
        renamed("endpoint_type", "interface").unset(Unset::Nothing),
        rewritten(
            "domain_name",
            "user_domain_name project_domain_name",
            "`user_domain_name` and `project_domain_name`",
        ),
        rewritten("domain_id", "user_domain_id project_domain_id", "`user_domain_id` and `project_domain_id`"),
        dropped("allow_reauth delayed_auth disable_no_cache_header enable_logging max_retries use_octavia version"),
        rewritten("default_domain", "user_domain_id", "dropped if it is `default`, and else stops the move"),
        unmanaged("endpoint_overrides swauth system_scope"),
    ],
)
.rewriting(provider);

fn provider(draft: &mut Draft) -> Outcome {
    let domain = draft.given.get("default_domain");
    if !domain.is_unset() && !domain.value().as_text().is_some_and(|id| id.eq_ignore_ascii_case("default")) {
        return Err("Steady has no counterpart of `default_domain`".to_owned());
    }
    for [name, shared, other] in [
        ["user_domain_name", "domain_name", "user_domain_id"],
        ["project_domain_name", "domain_name", "project_domain_id"],
        ["user_domain_id", "domain_id", "user_domain_name"],
        ["project_domain_id", "domain_id", "project_domain_name"],
    ] {
        if draft.given.get(other).is_unset() {
            let from = if draft.given.get(name).is_null() { shared } else { name };
            draft.set(from, name, draft.given.first_of([name, shared]));
        }
    }
    Ok(())
}

const IMAGE_FILTERS: Row = same("name name_regex owner properties visibility");
const IMAGE_TAGS: Row = rewritten("tag tags", "tags", "`tags`").reads("$.tags");
const OTHER_IMAGE_FILTERS: Row = unmanaged("hidden member_status size_min size_max");

pub const ALL: [(&str, Table); 20] = [
    (
        "steady_dns_zone",
        Table::new(
            &["openstack_dns_zone_v2"],
            &[
                same("name type email ttl description masters attributes pool_id project_id"),
                unmanaged("all_projects status serial version created_at updated_at transferred_at"),
            ],
        ),
    ),
    (
        "steady_volume_snapshot",
        Table::new(
            &["openstack_blockstorage_snapshot_v3"],
            &[same("name volume_id description metadata size"), unmanaged("most_recent status")],
        ),
    ),
    (
        "steady_image",
        Table::new(
            &["openstack_images_image_v2"],
            &[
                IMAGE_FILTERS,
                IMAGE_TAGS,
                same("most_recent created_at updated_at checksum container_format disk_format size_bytes"),
                attribute("min_disk_gb", "$.min_disk"),
                attribute("min_ram_mb", "$.min_ram"),
                dropped("sort sort_key sort_direction"),
                OTHER_IMAGE_FILTERS,
                unreported("file metadata protected schema"),
            ],
        )
        .rewriting(image_tags),
    ),
    (
        "steady_images",
        Table::new(
            &["openstack_images_image_ids_v2"],
            &[
                IMAGE_FILTERS,
                IMAGE_TAGS,
                rewritten("sort", "most_recent", "the order in which `ids` is read"),
                attribute("ids", "$.images[*].id"),
                unreported("id"),
                OTHER_IMAGE_FILTERS,
            ],
        )
        .rewriting(image_ids),
    ),
    (
        "steady_flavor",
        Table::new(
            &["openstack_compute_flavor_v2"],
            &[
                same("name min_ram min_disk extra_specs"),
                renamed("flavor_id", "id"),
                rewritten("vcpus", "min_vcpus", "`min_vcpus`, together with `ram`").reads("$.vcpus"),
                rewritten("ram", "min_ram", "`min_ram`, together with `vcpus`").reads("$.ram"),
                rewritten("disk", "min_disk", "`min_disk`, together with both").reads("$.disk"),
                same("is_public rx_tx_factor swap"),
                unmanaged("description"),
            ],
        )
        .rewriting(flavor),
    ),
    (
        "steady_network",
        Table::new(
            &["openstack_networking_network_v2"],
            &[
                same("name tags external description mtu dns_domain availability_zone_hints"),
                renamed("network_id", "id"),
                attribute("subnets", "$.subnet_ids"),
                attribute("shared", "tostring($.shared)"),
                attribute("admin_state_up", "tostring($.admin_state_up)"),
                ALL_TAGS,
                TENANT,
                unmanaged("status matching_subnet_cidr transparent_vlan segments"),
            ],
        )
        .rewriting(network),
    ),
    (
        "steady_subnet",
        Table::new(
            &["openstack_networking_subnet_v2"],
            &[
                same("name tags network_id cidr description ip_version gateway_ip enable_dhcp"),
                same("allocation_pools host_routes ipv6_address_mode ipv6_ra_mode"),
                renamed("subnet_id", "id"),
                attribute("dns_nameservers", "toset($.dns_nameservers)"),
                ALL_TAGS,
                TENANT,
                unmanaged("dhcp_enabled dhcp_disabled subnetpool_id segment_id service_types dns_publish_fixed_ip"),
            ],
        ),
    ),
    (
        "steady_subnets",
        Table::new(
            &["openstack_networking_subnet_ids_v2"],
            &[
                same("name tags network_id cidr ip_version"),
                attribute("ids", "sort($.subnets[*].id)"),
                unreported("id"),
                unmanaged("name_regex description dhcp_enabled tenant_id gateway_ip ipv6_address_mode ipv6_ra_mode"),
                unmanaged("segment_id subnetpool_id dns_publish_fixed_ip sort_key sort_direction"),
            ],
        ),
    ),
    (
        "steady_quota",
        Table::new(
            &["openstack_networking_quota_v2"],
            &[
                same("project_id"),
                attribute("floatingip", "$.limits.addresses"),
                attribute("network", "$.limits.networks"),
                attribute("port", "$.limits.ports"),
                attribute("router", "$.limits.routers"),
                attribute("security_group", "$.limits.security_groups"),
                attribute("security_group_rule", "$.limits.security_group_rules"),
                attribute("subnet", "$.limits.subnets"),
                unreported("id rbac_policy subnetpool"),
            ],
        ),
    ),
    (
        "steady_router",
        Table::new(
            &["openstack_networking_router_v2"],
            &[
                same("name tags description admin_state_up enable_snat external_network_id availability_zone_hints"),
                renamed("router_id", "id"),
                repeated("external_fixed_ip", "external_fixed_ips", &[same("subnet_id ip_address")]),
                ALL_TAGS,
                TENANT,
                unmanaged("status distributed external_qos_policy_id routes"),
            ],
        ),
    ),
    (
        "steady_security_group",
        Table::new(
            &["openstack_networking_secgroup_v2"],
            &[same("name tags description stateful"), renamed("secgroup_id", "id"), ALL_TAGS, TENANT],
        ),
    ),
    (
        "steady_port",
        Table::new(
            &["openstack_networking_port_v2"],
            &[
                same("name tags network_id mac_address description admin_state_up dns_name project_id"),
                same("device_id device_owner fixed_ip all_fixed_ips allowed_address_pairs security_group_ids"),
                renamed("port_id", "id"),
                attribute("all_security_group_ids", "$.security_group_ids"),
                ALL_TAGS,
                TENANT,
                unmanaged("status"),
                unreported("binding dns_assignment extra_dhcp_option"),
            ],
        ),
    ),
    (
        "steady_address",
        Table::new(
            &["openstack_networking_floatingip_v2"],
            &[
                same("tags description port_id fixed_ip status dns_name dns_domain"),
                renamed("address", "ip"),
                renamed("pool", "network_id"),
                ALL_TAGS,
                TENANT,
            ],
        ),
    ),
    ("steady_key_pair", Table::new(&["openstack_compute_keypair_v2"], &[same("name public_key fingerprint user_id")])),
    (
        "steady_server",
        Table::new(
            &["openstack_compute_instance_v2"],
            &[
                same("id name availability_zone flavor_id flavor_name image_id key_pair metadata security_groups tags"),
                attribute("access_ip_v4", "$.private_ip"),
                attribute("power_state", "lower($.status)"),
                unreported("access_ip_v6 created image_name network updated user_data"),
            ],
        ),
    ),
    (
        "steady_server_group",
        Table::new(
            &["openstack_compute_servergroup_v2"],
            &[
                same("name project_id"),
                attribute("policies", "tolist([$.policy])"),
                unreported("members metadata rules user_id"),
            ],
        ),
    ),
    (
        "steady_volume",
        Table::new(
            &["openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2"],
            &[same("name size metadata volume_type source_volume_id"), unmanaged("attachment bootable host status")],
        ),
    ),
    (
        "steady_availability_zones",
        Table::new(
            &["openstack_compute_availability_zones_v2"],
            &[same("names"), unmanaged("state"), unreported("id")],
        ),
    ),
    (
        "steady_availability_zones",
        Table::new(
            &["openstack_blockstorage_availability_zones_v3"],
            &[attribute("names", "$.volume_names"), unmanaged("state"), unreported("id")],
        ),
    ),
    (
        "steady_project",
        Table::new(
            &["openstack_identity_auth_scope_v3"],
            &[
                same("user_id user_name user_domain_id user_domain_name"),
                attribute("project_id", "$.id"),
                attribute("project_name", "$.name"),
                attribute("project_domain_id", "$.domain_id"),
                attribute("project_domain_name", "$.domain_name"),
                attribute("service_catalog", "$.catalog"),
                dropped("name"),
                unmanaged("set_token_id"),
                unreported("id domain_id domain_name roles token_id"),
            ],
        ),
    ),
];

fn image_tags(draft: &mut Draft) -> Outcome {
    let (tag, tags) = (draft.given.get("tag"), draft.given.get("tags"));
    if tag.is_unset() {
        draft.set("tags", "tags", tags);
    } else {
        let lists = [Expr::list(vec![tag]), Expr::call("tolist", [&tags])];
        let all = Expr::concat(lists.into_iter().take(if tags.is_unset() { 1 } else { 2 }).collect());
        draft.set("tag", "tags", Expr::call("compact", [&all]));
    }
    Ok(())
}

fn image_ids(draft: &mut Draft) -> Outcome {
    // The old provider listed only active images.
    draft.set("sort", "most_recent", true.into());
    let sort = draft.given.text("sort").or_else(&"name:asc".into()).value();
    let order = sort.as_text().map(|sort| sort.split_once(':').unwrap_or((sort, "desc")));
    match order {
        Some(("name", "asc")) => {}
        Some((key @ ("name" | "created_at" | "updated_at"), direction @ ("asc" | "desc"))) => {
            let keys = format!(r#"sort([for image in $.images : format("%s %s", image.{key}, image.id)])"#);
            let keys = if direction == "desc" { format!("reverse({keys})") } else { keys };
            draft.read_as("ids", Some(format!(r#"[for key in {keys} : regex("\\S+\\z", key)]"#)));
        }
        _ => return Err("Steady has no counterpart of this `sort`".to_owned()),
    }
    image_tags(draft)
}

/// The old provider found exactly one flavor of this size, which is then the smallest that has at least as much.
fn flavor(draft: &mut Draft) -> Outcome {
    let [vcpus, ram, disk] = ["vcpus", "ram", "disk"].map(|name| draft.given.get(name));
    if [&vcpus, &ram, &disk].iter().all(|each| each.is_unset()) {
        return Ok(());
    }
    if vcpus.is_unset() || ram.is_unset() {
        return Err("Steady finds a flavor by its size only with both `vcpus` and `ram`".to_owned());
    }
    draft.set("vcpus", "min_vcpus", vcpus);
    draft.set("ram", "min_ram", ram);
    let disk = if disk.is_null() { draft.get("min_disk").or_else(&Expr::literal("0")) } else { disk };
    draft.set("disk", "min_disk", disk);
    Ok(())
}

/// The old provider took `false` as no filter.
fn network(draft: &mut Draft) -> Outcome {
    let external = draft.given.get("external");
    if external.flag() != Some(true) {
        draft.set("external", "external", external.or_else(&false.into()).choose(true.into(), Expr::null()));
    }
    Ok(())
}
