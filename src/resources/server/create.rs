//! Making a server.

use serde_json::json;

use super::{
    ServerModel, ServerResource, ServerState, boot_volume, model::STOPPED, networks, public_address, read,
    security_groups, update, user_data,
};
use crate::{
    engine::Value,
    error::Result,
    lifecycle::{self, known},
    openstack::{Api, Id, Kind, flavor::Flavor, server::Server},
};

pub async fn create(api: &Api<'_>, state: &mut ServerState) -> Result<()> {
    // Every name is looked up before anything billed is made.
    resolve_names(api, &mut state.model).await?;
    let nics = networks::for_request(api, &mut state.model).await?;
    let groups = security_groups::for_request(api, &state.model, nics.all_take_security_groups).await?;
    state.model.status = Value::Null;

    // The address comes first, so that a lack of addresses costs no build.
    let address = public_address::reserve(api, &state.model.clone(), state).await?;
    let root_disk = boot_volume::for_request(api, state).await?;

    let planned = state.model.clone();
    let stamp = state.record.stamp(api)?.words();
    let user_data = user_data::for_request(&planned);
    let fields = json!({
        "name": known(&planned.name)?,
        "flavorRef": known(&planned.flavor_id)?,
        "imageRef": planned.image_id.as_ref_option().filter(|_| root_disk.is_none()),
        "block_device_mapping_v2": root_disk.map(|disk| [disk]),
        "networks": nics.entries,
        "security_groups": groups,
        "metadata": known(&planned.metadata)?,
        "tags": known(&planned.tags)?.iter().chain(&stamp).collect::<Vec<_>>(),
        "key_name": planned.key_pair.as_ref_option(),
        "user_data": user_data,
        "availability_zone": planned.availability_zone.as_ref_option(),
        "config_drive": planned.config_drive.as_ref_option(),
    });
    let mut call = api.create_call::<Server>(fields).hiding(user_data.unwrap_or_default());
    if let Some(group) = planned.server_group_id.as_ref_option() {
        call = call.beside("os:scheduler_hints", json!({ "group": group }));
    }
    let built = lifecycle::create::<ServerResource>(api, state, call).await;
    if state.record.id.is_value() {
        state.model.status = "BUILD".to_owned().into();
    }
    let server = built?;

    let ports = networks::after_build(api, &server, &mut state.model).await?;
    security_groups::apply(api, &planned, &ports, &mut state.model).await?;
    public_address::attach(api, address, &ports).await?;
    let mut server = update::set_tags(api, server, &planned, state).await?;
    if planned.power_state.contains(&STOPPED) {
        server = api.stop_server(server).await?;
    }
    read::absorb_own_fields(api, &server, &mut state.model).await
}

async fn resolve_names(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
    let flavor = api.resolve::<Flavor>(known(&model.flavor)?).await.map_err(|error| error.at("flavor"))?;
    (model.flavor_id, model.flavor_name) = (flavor.id.into(), flavor.name.into());
    model.image_id = resolve_id(api, &model.image, "image").await?;
    model.server_group_id = resolve_id(api, &model.server_group, "server_group").await?;
    Ok(())
}

async fn resolve_id<K: Kind>(api: &Api<'_>, text: &Value<String>, attribute: &'static str) -> Result<Value<Id<K>>> {
    let Some(text) = text.as_ref_option() else { return Ok(Value::Null) };
    Ok(api.resolve::<K>(text).await.map_err(|error| error.at(attribute))?.id().clone().into())
}
