//! What `steady_server` makes of its counterpart in terraform-provider-openstack.

mod rewrite;

use super::{
    ServerResource,
    model::{BootVolume, DataVolume, Nic, ScratchDisk, ServerModel},
    security_groups,
};
use crate::{
    engine::{Change, Dynamic, Field, Model, Value},
    error::{Error, Result},
    lifecycle::{
        Migration, State,
        migration::{
            blocks, is_set,
            table::{Table, attribute, dropped, merged, refused, renamed, rewritten, same, unmanaged, unreported},
            text,
        },
    },
    openstack::Id,
};

const SHA1_OF_NOTHING: &str = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

impl Migration for ServerResource {
    const TABLE: Table = Table::new(
        &["openstack_compute_instance_v2"],
        &[
            same("name key_pair metadata tags security_groups"),
            same("config_drive force_delete").carried(),
            renamed("availability_zone availability_zone_hints", "availability_zone"),
            renamed("flavor_id flavor_name", "flavor"),
            attribute("flavor_id", "$.flavor_id"),
            attribute("flavor_name", "$.flavor_name"),
            rewritten("image_id", "image", "`image`").reads("$.image_id"),
            rewritten("image_name", "image", "`image`, which is also its value if no `image_id` or root disk is given"),
            rewritten(
                "user_data",
                "user_data user_data_base64",
                "the same, or `user_data_base64` if the text is Base64",
            )
            .reads("$.user_data_sha1"),
            rewritten(
                "power_state",
                "power_state",
                "the same, with `running` for `active` and `stopped` for `shutoff`",
            )
            .reads("lower($.status)"),
            rewritten("network", "networks", "an entry of `networks`: `{ network, fixed_ip }` or `{ port }`")
                .reads("$.interfaces"),
            rewritten("network_mode", "networks", "`networks = []` for `none`"),
            rewritten(
                "block_device",
                "image boot_volume volumes scratch_disks swap_size",
                "`image` and `boot_volume`, or an entry of `volumes` or `scratch_disks`, or `swap_size`",
            ),
            merged(
                "scheduler_hints",
                &[
                    renamed("group", "server_group").reads("$.server_group_id"),
                    refused("different_host same_host query target_cell different_cell build_near_host_ip"),
                    refused("additional_properties"),
                ],
            ),
            attribute("access_ip_v4", "$.private_ip"),
            attribute("access_ip_v6", r#"join("", compact([$.private_ipv6]))"#),
            attribute("network[0].fixed_ip_v4", "$.private_ip"),
            attribute("network[#].fixed_ip_v4", rewrite::IPV4),
            attribute("network[#].fixed_ip_v6", rewrite::IPV6),
            attribute("network[#].uuid", "$.interfaces[#].network_id"),
            attribute("network[#].mac", "$.interfaces[#].mac_address"),
            attribute("network[#].port", r#"try(coalesce($.networks[#].port), "")"#),
            attribute("all_metadata", "$.metadata"),
            attribute("all_tags", "$.tags"),
            unreported("network[#].name network[#].access_network created updated"),
            dropped("stop_before_destroy vendor_options"),
            unmanaged("hypervisor_hostname"),
            refused("admin_pass personality volume floating_ip"),
        ],
    )
    .rewriting(rewrite::rewrite)
    .shared_with(&[["openstack_compute_interface_attach_v2", "instance_id", "networks"]]);
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["security_groups", "power_state"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        let in_blocks = [["network", "floating_ip"], ["block_device", "disk_bus"]].into_iter();
        let set = in_blocks.filter(|[block, name]| blocks(saved, block).iter().any(|each| is_set(each.get(name))));
        let mut found = Vec::from_iter(set.map(|path| path.join(".")));
        let disks = blocks(saved, "block_device").iter().enumerate();
        found.extend(
            disks.filter(|(_, disk)| purpose(disk).is_none()).map(|(index, _)| format!("block_device[{index}]")),
        );
        found
    }

    fn carry_over(saved: &Dynamic, State { model, .. }: &mut State<ServerModel>) {
        // That provider keeps the SHA-1 in place of the text.
        model.user_data_sha1 = text(saved, "user_data").unwrap_or(SHA1_OF_NOTHING).to_owned().into();
        model.networks = Some(nics(blocks(saved, "network"))).filter(|nics| !nics.is_empty()).into();

        let disks = |wanted| blocks(saved, "block_device").iter().filter(move |disk| purpose(disk) == Some(wanted));
        let size = |disk: &Dynamic| Field::read_value(disk.get("volume_size"));
        let scratch =
            |disk| ScratchDisk { size: size(disk), format: text(disk, "guest_format").map(str::to_owned).into() };
        model.volumes =
            Value::Value(Vec::from_iter(disks(Purpose::Data).map(data_volume))).filter(|all| !all.is_empty());
        model.scratch_disks =
            Value::Value(Vec::from_iter(disks(Purpose::Scratch).map(scratch))).filter(|all| !all.is_empty());
        model.swap_size = disks(Purpose::Swap).next().map_or(Value::Null, size);
        let given = disks(Purpose::Root).find(|disk| text(disk, "source_type") == Some("volume"));
        if let Some(id) = given.and_then(|disk| text(disk, "uuid")) {
            model.boot_volume = BootVolume { id: Id::new(id).into(), ..BootVolume::default() }.into();
            model.boot_volume_id = Id::new(id).into();
        }
    }

    fn is_respelled(name: &str, prior: &ServerModel, change: &Change<State<ServerModel>>) -> bool {
        let planned = &change.planned.model;
        match name {
            // `guard` has compared these with what the server has.
            "user_data" | "user_data_base64" | "user_data_sha1" => planned.user_data_wo_version.is_null(),
            "networks" => planned.to_object().get(name).is_wholly_known() && prior.interfaces.is_value(),
            "boot_volume" => prior.boot_volume.iter().zip(planned.boot_volume.iter()).any(|(old, new)| {
                (new.size.is_null() || old.size == new.size) && old.delete_on_termination == new.delete_on_termination
            }),
            "security_groups" => planned.security_groups.iter().any(|new| {
                let ids = prior.security_group_ids.iter().flatten().map(ToString::to_string);
                let has_only_given_ports = prior.networks.iter().flatten().all(|nic| nic.port.is_value());
                has_only_given_ports || *new == ids.collect()
            }),
            _ => false,
        }
    }

    fn guard(prior: &ServerModel, change: &mut Change<State<ServerModel>>) -> Result<()> {
        plan_user_data(change)?;
        let (config, planned) = (&change.config.model, &change.planned.model);
        let settings = |model: &ServerModel| Vec::from_iter(model.networks.iter().flatten().map(Nic::settings));
        if prior.interfaces.is_value()
            && (planned.interfaces != prior.interfaces || settings(planned) != settings(prior))
        {
            let entries = Vec::from_iter(prior.networks.iter().flatten().map(as_hcl)).join(", ");
            let message = format!(
                "This configuration would change the server's interfaces. Write `networks = [{entries}]`, or \
                 references to those ids. To change them, apply the move first."
            );
            return Err(Error::invalid(message).at("networks"));
        }
        if let Some(found) = security_groups::placeholder(prior)
            && planned.security_groups != prior.security_groups
        {
            let message = format!(
                "No list describes the server's security groups {found}, so this would change its firewall. \
                 List `security_groups` in `ignore_changes`. To change it, apply the move first."
            );
            return Err(Error::invalid(message).at("security_groups"));
        }
        let deletes = |model: &ServerModel| model.boot_volume.as_ref().and_then(|volume| volume.delete_on_termination);
        if deletes(prior).contains(&false) && deletes(planned).contains(&true) && deletes(config).is_null() {
            let message = "The boot volume outlives the server, and Steady's default would delete it with the server. \
                           Add `delete_on_termination = false` to `boot_volume`, or `true` if you mean that.";
            return Err(Error::invalid(message).at("boot_volume"));
        }
        let volumes = |model: &ServerModel| {
            let ids = model.attached_volumes.iter().flatten().map(|held| held.id.clone());
            Vec::from_iter(ids.zip(model.data_volumes().iter().map(DataVolume::goes_with_server)))
        };
        if volumes(planned) != volumes(prior) {
            let entries = Vec::from_iter(prior.data_volumes().iter().map(as_hcl)).join(", ");
            let message = format!(
                "This configuration would change the server's volumes, or whether they are deleted with it. Write \
                 `volumes = [{entries}]`. To change them, apply the move first."
            );
            return Err(Error::invalid(message).at("volumes"));
        }
        if planned.public_address.contains(&true) && prior.public_address_id.is_null() {
            let message = "`public_address` would reserve a new address. Move the floating IP to a steady_address \
                           with this server's id as `server_id`. For a new address, apply the move first.";
            return Err(Error::invalid(message).at("public_address"));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Root,
    Data,
    Scratch,
    Swap,
}

/// `None` for a `block_device` that Steady has no argument for.
fn purpose(disk: &Dynamic) -> Option<Purpose> {
    let boots = disk.get("boot_index").as_number().unwrap_or(0.0) == 0.0;
    let is_local = text(disk, "destination_type") != Some("volume");
    match (text(disk, "source_type")?, text(disk, "guest_format")) {
        _ if !matches!(text(disk, "device_type"), None | Some("disk")) => None,
        ("blank", Some("swap")) if is_local => Some(Purpose::Swap),
        ("blank", _) if is_local => Some(Purpose::Scratch),
        ("image" | "volume", None) if boots => Some(Purpose::Root),
        ("blank" | "volume", None) => Some(Purpose::Data),
        _ => None,
    }
}

fn data_volume(disk: &Dynamic) -> DataVolume {
    let delete_on_termination = (*disk.get("delete_on_termination") == Dynamic::Bool(true)).into();
    match text(disk, "uuid").filter(|_| text(disk, "source_type") == Some("volume")) {
        Some(id) => DataVolume { id: Id::new(id).into(), delete_on_termination, ..DataVolume::default() },
        None => DataVolume {
            size: Field::read_value(disk.get("volume_size")),
            r#type: text(disk, "volume_type").map(str::to_owned).into(),
            delete_on_termination,
            ..DataVolume::default()
        },
    }
}

/// Only the old state knows the order of the interfaces, and which ports were given.
fn nics(saved: &[Dynamic]) -> Vec<Nic> {
    let nic = |block: &Dynamic| {
        if let Some(port) = text(block, "port") {
            return Some(Nic { port: Id::new(port).into(), ..Nic::default() });
        }
        let network = text(block, "uuid")?;
        let is_shared = saved.iter().filter(|other| text(other, "uuid") == Some(network)).count() > 1;
        let fixed_ip = text(block, "fixed_ip_v4").filter(|_| is_shared).map(str::to_owned);
        Some(Nic { network: network.to_owned().into(), fixed_ip: fixed_ip.into(), ..Nic::default() })
    };
    saved.iter().filter_map(nic).collect()
}

fn as_hcl(entry: &impl Model) -> String {
    let given = entry.entries().into_iter().filter_map(|(name, value)| {
        let shown = value.as_number().filter(|_| value.as_text().is_none()).map(|number| number.to_string());
        Some(format!("{name} = {}", shown.or_else(|| serde_json::to_string(&value).ok()).filter(|_| !value.is_null())?))
    });
    format!("{{ {} }}", Vec::from_iter(given).join(", "))
}

fn plan_user_data(change: &mut Change<State<ServerModel>>) -> Result<()> {
    // With no text to compare, as under `ignore_changes`, the server is treated like an imported one.
    let config = &change.config.model;
    if [&config.user_data, &config.user_data_base64, &config.user_data_wo].iter().all(|text| text.is_null())
        && change.replacing.remove("user_data_sha1")
    {
        change.planned.model.user_data_sha1 = Value::Null;
    }
    let Some(name) = change.replacing.iter().find(|name| name.starts_with("user_data")) else { return Ok(()) };
    // `ignore_changes` cannot hold back a write-only argument.
    let or_ignore = if config.user_data_wo.is_null() { ", or list the argument in `ignore_changes`" } else { "" };
    Err(Error::invalid(format!(
        "The user data differs from what the server was made with, or is not known yet, and a move never replaces a \
         server. Give the same text byte for byte{or_ignore}."
    ))
    .at(name))
}
