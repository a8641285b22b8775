//! Building a server, with its address and volumes.

use serde_json::json;

use super::{
    boot_volume, companions, data_volumes, interfaces, local_disks,
    model::{STOPPED, ServerModel},
    naming, read, security_groups, update, user_data,
};
use crate::{
    engine::Value,
    error::Result,
    ledger::{self, Ledger, Member, OWN, Order, Proof, Slot, Slow},
    lifecycle::{Operation, known},
    openstack::{Id, Served, nova::Server, without_nulls},
    resources::shared::public_address,
};

/// With more, Nova's limit of 50 would leave no room for the mark and a claim.
const MOST_TAGS_WHEN_MARKED: usize = 45;

/// `model` starts as the plan and ends as what the cloud reports. `id` gets the server's as soon as that is known.
pub async fn build(op: &Operation<'_>, model: &mut ServerModel, id: &mut dyn Slot, ledger: &mut Ledger) -> Result<()> {
    // Every name is looked up before anything billed is made.
    let mut fields = request(op, model).await?;
    let (public_network, volume) = (public_address::network(op, model).await?, boot_volume::request(op, model).await?);
    data_volumes::prepare(model);
    let (planned, data) = (model.clone(), data_volumes::requests(op, model).await?);
    let (name, kind) = (known(&planned.name)?, ledger::Servers { force_delete: planned.force_delete.contains(&true) });

    // A group that the killed run made has another id in the next, and groups change in place.
    let mut at_birth = fields.clone();
    at_birth["security_groups"].take();
    let whole_request =
        json!([at_birth, public_network, volume, data, disks(op, &planned), planned.server_group_id.as_ref_option()]);
    let mut members = Vec::new();
    if public_network.is_some() {
        members.push(public_address::member(&mut model.public_address_id));
    }
    members.extend(data_volumes::members(&data, &mut model.attached_volumes));
    if volume.is_some() {
        members.push(Member {
            entry: boot_volume::ENTRY,
            kind: &ledger::Volumes,
            name,
            slot: &mut model.boot_volume_id,
        });
    }
    if !members.is_empty() || known(&planned.tags)?.len() <= MOST_TAGS_WHEN_MARKED {
        members.push(Member { entry: OWN, kind: &kind, name, slot: &mut *id });
    }
    op.begin_slow_create(ledger, &whole_request, &mut members).await?;

    // The address comes first, so that a lack of addresses costs no build.
    let address = public_address::reserve(op, public_network, model, ledger).await?;
    let being_made = data_volumes::send(op, &data, model, ledger).await?;
    boot_volume::provide(op, volume, model, ledger).await?;
    data_volumes::wait_until_available(op, &being_made).await?;
    confirm_hold(op, model, id, ledger).await?;

    let labels =
        ledger.labels(op, OWN).into_iter().chain(op.membership.iter().map(|membership| membership.tag.clone()));
    fields["tags"] = json!(known(&planned.tags)?.iter().cloned().chain(labels).collect::<Vec<_>>());
    fields["block_device_mapping_v2"] = json!(Some(disks(op, model)).filter(|disks| !disks.is_empty()));
    let mut built = boot(op, &fields, &planned, &kind, id, ledger).await;
    // Nova's 400 has no code, so only the text tells that this cloud takes no stamp. The user's tags follow the build.
    if built.as_ref().is_err_and(|error| error.status() == Some(400) && error.message.contains("tags"))
        && id.id().is_none()
    {
        fields["tags"].take();
        built = boot(op, &fields, &planned, &kind, id, ledger).await;
    }
    if id.id().is_some() {
        model.status = "BUILD".to_owned().into();
        ledger.unused.clear();
    }
    let server = built?;
    confirm_hold(op, model, id, ledger).await?;

    let ports = interfaces::after_build(op, &server, model).await?;
    data_volumes::after_build(op, &server, model).await?;
    security_groups::apply(op, &planned, &ports, model).await?;
    public_address::attach(op, address, ports.first().map(|first| &first.port)).await?;
    let server = update::set_tags(op, server, &planned, model, ledger).await?;
    let server = match planned.power_state.contains(&STOPPED) {
        true => op.servers().stop(server).await?,
        false => op.servers().start(server).await?,
    };
    read::update_own_fields(op, &server, model).await?;
    // What the cloud adds by itself is drift for the next plan, and no reason to taint the server.
    model
        .metadata
        .iter_mut()
        .for_each(|all| all.retain(|key, _| planned.metadata.iter().any(|asked| asked.contains_key(key))));
    model.tags.iter_mut().for_each(|all| all.retain(|tag| planned.tags.iter().any(|asked| asked.contains(tag))));
    Ok(())
}

async fn boot(
    op: &Operation<'_>,
    fields: &serde_json::Value,
    planned: &ServerModel,
    kind: &ledger::Servers,
    id: &mut dyn Slot,
    ledger: &mut Ledger,
) -> Result<Server> {
    let user_data = user_data::for_request(planned).unwrap_or_default();
    let mut call = op.servers().create_call(without_nulls(fields.clone())).hiding(user_data);
    if let Some(group) = planned.server_group_id.as_ref_option() {
        call = call.beside("os:scheduler_hints", json!({ "group": group }));
    }
    let order = Order { entry: OWN, kind, call, name: known(&planned.name)?, proof: Proof::Stamp };
    ledger.create(op, order, id, |id: Id<Server>| async move { op.servers().wait_until_active(&id).await }).await
}

/// A request that names any disk must name the root disk too.
fn disks(op: &Operation<'_>, model: &ServerModel) -> Vec<serde_json::Value> {
    let others = [local_disks::mappings(model), data_volumes::mappings(op, model)].concat();
    let from_image = json!({
        "boot_index": 0,
        "source_type": "image",
        "destination_type": "local",
        "uuid": model.image_id.as_ref_option(),
        "delete_on_termination": true,
    });
    boot_volume::root_disk(model).or((!others.is_empty()).then_some(from_image)).into_iter().chain(others).collect()
}

async fn confirm_hold(op: &Operation<'_>, model: &mut ServerModel, id: &dyn Slot, ledger: &mut Ledger) -> Result<()> {
    let companion = companions::all(model).into_iter().find(|each| ledger.marked() == Some(&each.entry));
    let own: &dyn Slow = &ledger::Servers { force_delete: false };
    match companion.map_or((own, id.id()), |each| (each.kind, each.slot.id())) {
        (kind, Some(id)) => ledger.confirm_hold(op, kind, &id).await,
        _ => Ok(()),
    }
}

/// The create request, without what depends on the objects that are made before it.
async fn request(op: &Operation<'_>, model: &mut ServerModel) -> Result<serde_json::Value> {
    let flavor = op.flavors().resolve(known(&model.flavor)?).await.map_err(|error| error.at("flavor"))?;
    (model.flavor_id, model.flavor_name) = (flavor.id.into(), flavor.name.into());
    model.image_id = resolve_id(op, &model.image, "image").await?;
    model.server_group_id = resolve_id(op, &model.server_group, "server_group").await?;
    let nics = interfaces::for_request(op, model).await?;
    Ok(json!({
        "name": known(&model.name)?,
        "flavorRef": known(&model.flavor_id)?,
        "imageRef": model.image_id.as_ref_option().filter(|_| model.boot_volume.is_null()),
        "description": model.description.as_ref_option().filter(|text| !text.is_empty()),
        "hostname": naming::hostname_for_request(op, model).await?,
        "networks": if nics.entries.is_empty() { json!("none") } else { json!(nics.entries) },
        "security_groups": security_groups::for_request(op, model, nics.all_take_security_groups).await?,
        "metadata": known(&model.metadata)?,
        "tags": known(&model.tags)?,
        "key_name": model.key_pair.as_ref_option(),
        "user_data": user_data::for_request(model),
        "availability_zone": model.availability_zone.as_ref_option(),
        "config_drive": model.config_drive.as_ref_option(),
    }))
}

async fn resolve_id<K: Served>(
    op: &Operation<'_>,
    text: &Value<String>,
    attribute: &'static str,
) -> Result<Value<Id<K>>> {
    let Some(text) = text.as_ref_option() else { return Ok(Value::Null) };
    Ok(op.of::<K>().resolve(text).await.map_err(|error| error.at(attribute))?.id().clone().into())
}
