//! Where in its zone a record set may go.

use super::model::RecordSetModel;
use crate::{
    Locked,
    error::{Error, ErrorKind, Result},
    lifecycle::{Operation, known},
    openstack::{
        Id,
        designate::{DesignateKind, RecordSet, Zone, name},
    },
};

/// A run reads each zone once, however many record sets it has.
pub async fn zone(op: &Operation<'_>, id: &Id<Zone>) -> Result<Zone> {
    op.dns_zones().look_up_id(id).await?.ok_or_else(|| {
        // Another provider may make it later in this run.
        op.dns_zones().forget_names();
        Error::new(ErrorKind::NoSuchName, format!("There is no {}.", id.labelled())).at("zone_id")
    })
}

/// The name as Designate takes it, or why the zone cannot have this record set.
pub async fn name_in_zone(op: &Operation<'_>, model: &RecordSetModel) -> Result<String> {
    let (zone, written) = (zone(op, known(&model.zone_id)?).await?, known(&model.name)?);
    let apex = &zone.standard().name.held;
    let refuse = |attribute, message| Err(Error::invalid(message).at(attribute));
    match (name::in_zone(written, apex), model.record_type().as_str()) {
        _ if zone.is_secondary() => {
            refuse("zone_id", format!("{apex:?} is a secondary zone, which takes its records from its masters."))
        }
        (None, _) => {
            refuse("name", format!("`name` must be the zone's name, {apex:?}, or end in it; got {written:?}."))
        }
        (Some(name), "CNAME") if name == *apex => {
            refuse("name", format!("A CNAME cannot have the zone's own name, {apex:?}."))
        }
        (Some(name), "NS") if name == *apex => {
            refuse("name", format!("Designate keeps the NS records of {apex:?} itself. A data source can read them."))
        }
        (Some(name), _) => Ok(name),
    }
}

/// The apply would find this out only after it has deleted the old zone and its records.
pub fn check_follows_zone(op: &Operation<'_>, prior: &RecordSetModel, planned: &RecordSetModel) -> Result<()> {
    let renamed = prior.zone_id.as_ref_option().and_then(|id| op.run.renamed_zones.locked().get(id).cloned());
    match renamed.filter(|_| planned.zone_id.is_unknown()).zip(planned.name.as_ref_option()) {
        Some(([old, new], name)) if name::in_zone(name, &old).is_some() && name::in_zone(name, &new).is_none() => {
            let message = format!("Its zone is renamed to {new:?}, so `name` must be that or end in it; got {name:?}.");
            Err(Error::invalid(message).at("name"))
        }
        _ => Ok(()),
    }
}

/// The record sets that this one cannot stand beside. A CNAME shares its name with no other.
pub async fn rivals(op: &Operation<'_>, model: &RecordSetModel) -> Result<Vec<RecordSet>> {
    let mut sets = op.dns_record_sets().called_in(known(&model.zone_id)?, known(&model.name)?).await?;
    let own = model.record_type();
    sets.retain(|set| {
        set.standard().r#type == own || [&set.standard().r#type, &own].iter().any(|each| *each == "CNAME")
    });
    Ok(sets)
}
