//! The arguments of `openstack_compute_instance_v2` that change their shape.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::lifecycle::migration::{
    draft::{Draft, Given, Nested, Outcome, Repeat, collect},
    expression::{Expr, Form},
    table::{Row, dropped, same},
};

pub const IPV4: &str = r#"try([for ip in $.interfaces[#].ips : ip if !strcontains(ip, ":")][0], "")"#;
pub const IPV6: &str = r#"try([for ip in $.interfaces[#].ips : ip if strcontains(ip, ":")][0], "")"#;
/// Before this version, the old provider put an IPv6 address in brackets.
const BARE_IPV6: (u32, u32) = (3, 2);
const BASE64: &str = r#""^(([A-Za-z0-9+/=][\r\n]*){4})+$""#;

const NETWORK: &[Row] = &[same("uuid name port fixed_ip_v4 fixed_ip_v6 access_network")];
const DISK: &[Row] = &[
    same("source_type destination_type boot_index uuid volume_size volume_type delete_on_termination"),
    same("guest_format device_type"),
    dropped("multiattach"),
];

pub fn rewrite(draft: &mut Draft) -> Outcome {
    let power = draft.given.text("power_state");
    if power.outcomes().iter().any(|each| each.value().as_text().is_some_and(|is| !["active", "shutoff"].contains(&is)))
    {
        return Err("Steady's `power_state` is only running or stopped".to_owned());
    }
    let states = Expr::term(r#"{ active = "running", shutoff = "stopped" }"#, Form::Opaque);
    let translated = |each: &Expr| match each.constant() {
        Some(_) if each.is_null() => Expr::null(),
        Some(_) => each.equals("active").choose("running".into(), "stopped".into()),
        None => Expr::term(format!("{}[lower(coalesce({}, \"active\"))]", states.text, each.text), Form::Filled),
    };
    draft.set("power_state", "power_state", draft.given.get("power_state").map(&translated));
    if !matches!(draft.get("key_pair").form, Form::Filled) && draft.get("key_pair").value().as_text().is_none() {
        draft.read_as("key_pair", Some(r#"join("", compact([$.key_pair]))"#.to_owned()));
    }
    user_data(draft);
    networks(draft)?;
    disks(draft)
}

/// The old provider sent a text as it was if it could be decoded as Base64.
fn user_data(draft: &mut Draft) {
    let given = draft.given.get("user_data");
    let is_encoded = |value: &Expr| Expr::term(format!("can(regex({BASE64}, {}))", value.text), Form::Opaque);
    let part = |each: &Expr, wants_encoded: bool| {
        let encoded = match &each.form {
            Form::Constant(value) => value
                .as_text()
                .is_some_and(|text| !text.is_empty() && BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).is_ok()),
            Form::PlainText => false,
            Form::Base64 => true,
            _ if wants_encoded => return each.unless(|value| is_encoded(value).not()),
            _ => return each.unless(is_encoded),
        };
        if encoded == wants_encoded { each.clone() } else { Expr::null() }
    };
    draft.set("user_data", "user_data", given.map(&|each| part(each, false)));
    draft.set("user_data", "user_data_base64", given.map(&|each| part(each, true)));
}

fn networks(draft: &mut Draft) -> Outcome {
    let given = draft.given;
    let blocks = Vec::from_iter(given.blocks("network"));
    blocks.iter().try_for_each(|block| block.given.check(NETWORK, "network."))?;
    let entry = |nic: &Given| {
        // The old provider sent no IPv6 address, and Nova takes a port before a network.
        let (port, network) = (nic.get("port"), nic.first_of(["uuid", "name"]));
        let entry = match (port.is_unset(), network.is_unset()) {
            (true, _) => vec![("network", network), ("fixed_ip", nic.text("fixed_ip_v4"))],
            (false, true) => vec![("port", port)],
            (false, false) => {
                let without_port = |value| port.is_blank().choose(value, Expr::null());
                let own = [("network", without_port(network)), ("fixed_ip", without_port(nic.text("fixed_ip_v4")))];
                own.into_iter().chain([("port", port.unless_blank())]).collect()
            }
        };
        (true.into(), Expr::object(entry))
    };
    let list = collect(blocks.iter().copied(), entry).unless_empty();
    let from = if blocks.is_empty() { "network_mode" } else { "network" };
    draft.set(from, "networks", given.get("network_mode").equals("none").choose(Expr::list(Vec::new()), list));
    addresses(draft, &blocks);
    Ok(())
}

/// Which interface gives `access_ip_v4`, and what the networks are called, only the blocks tell.
fn addresses(draft: &mut Draft, blocks: &[&Nested]) {
    let is_plain = |block: &&Nested| matches!(&block.repeat, Repeat::If(condition) if condition.flag() == Some(true));
    let plain = blocks.iter().take_while(|block| is_plain(block)).count();
    let ipv6 = if draft.version.is_some_and(|version| version < BARE_IPV6) {
        IPV6.replace(": ip if", r#": format("[%s]", ip) if"#)
    } else {
        IPV6.to_owned()
    };
    let access = blocks.iter().enumerate().rfind(|(_, block)| !block.given.get("access_network").is_unset());
    match access {
        Some((0, _)) if plain > 0 => draft.read_as("access_ip_v6", Some(ipv6.replace('#', "0"))),
        Some((index, block)) => {
            let is_sure = index < plain && block.given.get("access_network").flag() == Some(true);
            for (name, read) in [("access_ip_v4", IPV4), ("access_ip_v6", &ipv6)] {
                draft.read_as(name, is_sure.then(|| read.replace('#', &index.to_string())));
            }
        }
        None if ipv6 != IPV6 || blocks.len() > 1 => {
            draft.read_as("access_ip_v6", Some(ipv6.replace("$.interfaces[#].ips", "flatten($.interfaces[*].ips)")));
        }
        None => {}
    }
    draft.read_as("network[#].fixed_ip_v6", Some(ipv6));
    let names = Vec::from_iter(blocks.iter().map(|block| block.given.get("name")));
    if plain == blocks.len() && plain > 0 && names.iter().all(|name| !name.is_unset() && name.fits_anywhere()) {
        draft.read_as("network[#].name", Some(format!("{}[#]", Expr::list(names).text)));
    }
}

/// What a `block_device` is for, as conditions.
struct Disk {
    is_image: Expr,
    is_blank: Expr,
    is_local: Expr,
    is_root: Expr,
}

impl Disk {
    fn of(given: &Given) -> Self {
        let is_blank = given.get("source_type").equals("blank");
        Self {
            is_image: given.get("source_type").equals("image"),
            is_local: given.get("destination_type").equals("volume").not(),
            is_root: is_blank.not().and(&given.get("boot_index").is_zero_or_null()),
            is_blank,
        }
    }
}

fn check_disk(given: &Given) -> Outcome {
    given.check(DISK, "block_device.")?;
    let Disk { is_image, is_local, is_root, .. } = Disk::of(given);
    let is_among = |name, allowed: &[&str]| {
        let value = given.get(name);
        value.outcomes().iter().all(|each| each.value().as_text().is_none_or(|text| allowed.contains(&text)))
    };
    let is_formatted_volume = is_local.flag() != Some(true) && !given.get("guest_format").is_unset();
    let is_cdrom = !given.get("device_type").is_unset() && given.get("device_type").equals("disk").flag() != Some(true);
    let copies_data =
        !is_among("source_type", &["image", "volume", "blank"]) || is_image.and(&is_root.not()).flag() == Some(true);
    if is_formatted_volume || is_cdrom || copies_data {
        return Err("Steady has no counterpart of this kind of `block_device`".to_owned());
    }
    Ok(())
}

fn disks(draft: &mut Draft) -> Outcome {
    let given = draft.given;
    given.blocks("block_device").try_for_each(|block| check_disk(&block.given))?;
    let each = |element: &dyn Fn(Disk, &Given) -> (Expr, Expr)| {
        collect(given.blocks("block_device"), |disk| element(Disk::of(disk), disk))
    };
    // A source that Steady lacks, if only a variable names it, becomes an `id` that is no volume's, and fails the plan.
    let volume = |disk: &Given, is_new: &Expr| {
        let if_new = |value| is_new.choose(value, Expr::null());
        Expr::object([
            ("id", is_new.choose(Expr::null(), disk.get("uuid"))),
            ("size", if_new(disk.get("volume_size"))),
            ("type", if_new(disk.text("volume_type"))),
            ("delete_on_termination", disk.get("delete_on_termination").or_else(&false.into())),
        ])
    };
    let is_swap = |disk: &Given| disk.get("guest_format").equals("swap");

    // With a root disk, the old provider ignored `image_id` and `image_name`.
    let named = given.first_of(["image_id", "image_name"]);
    let roots = each(&|kind, disk| (kind.is_root, kind.is_image.choose(disk.get("uuid"), Expr::null())));
    let image = roots.map(&|roots| match &roots.form {
        _ if roots.is_unset() => named.clone(),
        _ if named.is_unset() => roots.only(),
        Form::List(_) => roots.only(),
        _ => Expr::term(format!("concat({}, [{}])[0]", roots.text, named.text), Form::Opaque),
    });
    if roots.is_unset() && given.get("image_id").is_unset() && !named.is_unset() {
        draft.read_as("image_name", Some("$.image".to_owned()));
    }
    let from = ["image_id", "image_name"].into_iter().find(|name| !given.get(name).is_null());
    draft.set(from.unwrap_or("block_device"), "image", image);

    let boot = each(&|kind, disk| (kind.is_root.and(&kind.is_local.not()), volume(disk, &kind.is_image)));
    let data = each(&|kind, disk| (kind.is_root.not().and(&kind.is_local.not()), volume(disk, &kind.is_blank)));
    let scratch = each(&|kind, disk| {
        let entry = Expr::object([("size", disk.get("volume_size")), ("format", disk.text("guest_format"))]);
        // With no size it is the flavor's own, which Steady gives too.
        let has_size = Expr::from(!disk.get("volume_size").is_null());
        (kind.is_blank.and(&kind.is_local).and(&is_swap(disk).not()).and(&has_size), entry)
    });
    let swap = each(&|kind, disk| (kind.is_blank.and(&kind.is_local).and(&is_swap(disk)), disk.get("volume_size")));
    draft.set("block_device", "boot_volume", boot.only());
    draft.set("block_device", "volumes", data.unless_empty());
    draft.set("block_device", "scratch_disks", scratch.unless_empty());
    draft.set("block_device", "swap_size", swap.only());
    Ok(())
}
