//! Every live object, for a test to compare with a state file.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::region::Region;
use super::service::Service;
use super::table::Table;
use super::{Cloud, nova};
use crate::sandbox::json::Object;

impl Cloud {
    pub fn inventory(&self) -> Value {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for region in &self.regions {
            for (kind, rows) in self.objects(region) {
                kinds.entry(kind).or_default().extend(rows.into_iter().map(|mut row| {
                    let mut hidden =
                        json!({"region": region.site.name, "seeded": self.seeded.contains(row.text("id"))});
                    hidden.merge(row["sandbox"].clone());
                    row.set("sandbox", hidden);
                    row
                }));
            }
        }
        kinds.insert("application_credentials", self.keystone.credentials.all());
        kinds.into_iter().collect()
    }

    pub(super) fn ids(&self) -> HashSet<String> {
        let rows = self.regions.iter().flat_map(|region| self.objects(region)).flat_map(|(_, rows)| rows);
        rows.map(|row| row.text("id").into()).collect()
    }

    fn objects(&self, region: &Region) -> Vec<(&'static str, Vec<Value>)> {
        let rows = |table: &Table| table.all().cloned().collect();
        let mut objects = nova::inventory(region, &Service::Compute.root(&self.url, region.site));
        objects.extend(region.neutron.inventory());
        objects.extend(region.octavia.inventory(&self.settings));
        objects.extend(region.designate.inventory());
        objects.extend([
            ("images", rows(&region.images)),
            ("volumes", rows(&region.volumes)),
            ("snapshots", rows(&region.snapshots)),
        ]);
        objects
    }
}
