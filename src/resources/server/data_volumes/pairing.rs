//! Tells which entry of a changed `volumes` means which volume. A place in the list proves nothing, because removing
//! one entry moves all that follow.

use super::disk::Disk;
use crate::{
    error::{Error, Result},
    resources::server::model::DataVolume,
};

/// For each of `wishes`, the index of its disk, or `None` if it is new. Refuses to guess where data is at stake.
pub fn pair(disks: &[Disk], wishes: &[DataVolume]) -> Result<Vec<Option<usize>>> {
    let mut pairs = Pairs { disks, wishes, found: vec![None; wishes.len()] };
    pairs.join(|disk, wish| wish.id.is_value() && wish.id == disk.held.id);
    pairs.join(|disk, wish| disk.wish.is_own() && wish.name.is_value() && wish.name == disk.wish.name);
    for (disk, wish) in pairs.joined() {
        if !can_become(disk, wish) {
            return Err(refusal(format!("A volume cannot shrink, as {} would have to.", disk.title())));
        }
    }
    let mut in_order = pairs.clone();
    pairs.join(is_same);
    if pairs.left_disks().is_empty() {
        return Ok(pairs.found);
    }
    // Entries that were edited keep every volume, so that reading comes first.
    if in_order.join_in_order() {
        return Ok(in_order.found);
    }
    if pairs.join_in_order() {
        return Ok(pairs.found);
    }
    let Some((_, gone)) = pairs.left_disks().first().copied().filter(|_| !pairs.left_wishes().is_empty()) else {
        return pairs.unless_ambiguous();
    };
    Err(refusal(format!(
        "No entry fits {}, and another entry fits no volume. A volume cannot shrink, and it loses \
         its `name` or its protection only in an edit of its own. To swap one for a new, empty one, remove its entry \
         in one apply and add the other in the next.",
        gone.title()
    )))
}

fn refusal(message: String) -> Error {
    Error::invalid(message).at("volumes")
}

fn is_same(disk: &Disk, wish: &DataVolume) -> bool {
    let key = |of: &DataVolume| (of.is_own(), of.size, of.r#type.clone(), of.name.clone(), of.goes_with_server());
    wish.is_own() && key(&disk.wish) == key(wish)
}

fn can_become(disk: &Disk, wish: &DataVolume) -> bool {
    disk.wish.size.as_option().zip(wish.size.as_option()).is_none_or(|(before, after)| before <= after)
}

/// An entry that drops a volume's name or its protection, and differs in more, describes another volume.
fn is_edit_of(disk: &Disk, wish: &DataVolume) -> bool {
    let before = &disk.wish;
    let is_renamed = before.name.is_value() && before.name != wish.name;
    let is_exposed = !before.goes_with_server() && wish.goes_with_server();
    let is_retyped = before.r#type.is_value() && before.r#type != wish.r#type;
    let changes = [is_renamed, is_exposed, before.size != wish.size, is_retyped];
    can_become(disk, wish)
        && (!(is_renamed || is_exposed) || changes.into_iter().filter(|changes| *changes).count() == 1)
}

#[derive(Clone)]
struct Pairs<'a> {
    disks: &'a [Disk],
    wishes: &'a [DataVolume],
    found: Vec<Option<usize>>,
}

impl<'a> Pairs<'a> {
    fn join(&mut self, fits: impl Fn(&Disk, &DataVolume) -> bool) {
        for (place, wish) in self.wishes.iter().enumerate() {
            let mut free = self.disks.iter().enumerate().filter(|(index, _)| !self.found.contains(&Some(*index)));
            let index = free.find(|(_, disk)| fits(disk, wish)).map(|(index, _)| index);
            self.set(place, index);
        }
    }

    fn set(&mut self, place: usize, index: Option<usize>) {
        if let Some(found @ None) = self.found.get_mut(place) {
            *found = index;
        }
    }

    fn joined(&self) -> impl Iterator<Item = (&'a Disk, &'a DataVolume)> {
        self.found.iter().zip(self.wishes).filter_map(|(index, wish)| Some((self.disks.get((*index)?)?, wish)))
    }

    /// Those that were made for the server, and have no entry yet.
    fn left_disks(&self) -> Vec<(usize, &'a Disk)> {
        let all = self.disks.iter().enumerate();
        all.filter(|(index, disk)| disk.wish.is_own() && !self.found.contains(&Some(*index))).collect()
    }

    fn left_wishes(&self) -> Vec<(usize, &'a DataVolume)> {
        let all = self.wishes.iter().enumerate().zip(&self.found);
        all.filter(|((_, wish), found)| wish.is_own() && found.is_none()).map(|(wish, _)| wish).collect()
    }

    /// Does nothing unless that finds every disk an entry.
    fn join_in_order(&mut self) -> bool {
        let (disks, wishes) = (self.left_disks(), self.left_wishes());
        let fits =
            disks.len() <= wishes.len() && disks.iter().zip(&wishes).all(|(disk, wish)| is_edit_of(disk.1, wish.1));
        for ((index, _), (place, _)) in disks.into_iter().zip(wishes).filter(|_| fits) {
            self.set(place, Some(index));
        }
        fits
    }

    fn unless_ambiguous(self) -> Result<Vec<Option<usize>>> {
        for (_, gone) in self.left_disks().into_iter().filter(|(_, disk)| disk.is_disposable()) {
            if let Some((like, _)) = self.joined().find(|(_, wish)| is_same(gone, wish)) {
                return Err(refusal(format!(
                    "The entries of {} and {} are alike, so nothing tells which of them is to be deleted. Give each a \
                     `name` and apply that first.",
                    like.title(),
                    gone.title()
                )));
            }
        }
        Ok(self.found)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{openstack::Id, resources::server::model::AttachedVolume};

    fn paired(before: &[i64], after: &[i64]) -> Option<Vec<Option<usize>>> {
        let wish = |size: &i64| DataVolume { size: (*size).into(), ..DataVolume::default() };
        let disk = |(index, size): (usize, _)| Disk {
            wish: wish(size),
            held: AttachedVolume { id: Id::new(index.to_string()).into(), ..AttachedVolume::default() },
        };
        pair(&Vec::from_iter(before.iter().enumerate().map(disk)), &Vec::from_iter(after.iter().map(wish))).ok()
    }

    #[test]
    fn an_edit_means_what_a_person_would_take_it_for() {
        assert_eq!(paired(&[10, 20, 30], &[10, 30]), Some(vec![Some(0), Some(2)]));
        assert_eq!(paired(&[10, 20], &[20, 10]), Some(vec![Some(1), Some(0)]));
        assert_eq!(paired(&[10, 20], &[10, 25, 20]), Some(vec![Some(0), None, Some(1)]));
        assert_eq!(paired(&[10, 20], &[20, 20]), Some(vec![Some(0), Some(1)]));
        assert_eq!(paired(&[10, 20], &[20, 30]), Some(vec![Some(0), Some(1)]));
        for (before, after) in [(&[10, 10][..], &[10][..]), (&[10, 20], &[30]), (&[20], &[10])] {
            assert_eq!(paired(before, after), None);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_volume_shrinks_serves_two_entries_or_goes_while_another_changes(
            before in prop::collection::vec(1..4i64, 0..5),
            after in prop::collection::vec(1..4i64, 0..5),
        ) {
            let Some(found) = paired(&before, &after) else { return Ok(()) };
            let kept = std::collections::BTreeSet::from_iter(found.iter().flatten());
            prop_assert_eq!(kept.len(), found.iter().flatten().count());
            prop_assert_eq!(kept.len(), before.len().min(after.len()));
            for (index, size) in found.iter().zip(&after).filter_map(|(index, size)| Some(((*index)?, *size))) {
                prop_assert!(before[index] == size || (before[index] < size && kept.len() == before.len()));
            }
        }
    }
}
