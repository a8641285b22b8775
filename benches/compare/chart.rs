//! The chart: for the ten rows that matter most, Steady's time beside the Go provider's.

use crate::report::{Columns, Row, SERVERS, figure};

/// A label, and the cloud, subject, work and size of its row.
const SHOWN: [(&str, [&str; 4]); 10] = [
    ("Apply a fleet of 100", ["sandbox", "fleet", "apply", "100"]),
    ("Plan a fleet of 100", ["sandbox", "fleet", "plan, no change", "100"]),
    ("Destroy a fleet of 100", ["sandbox", "fleet", "destroy", "100"]),
    ("Plan 100 servers", ["sandbox", SERVERS, "plan, no change", "100"]),
    ("Apply a load balancer", ["OpenStack", "balancer", "apply", "10"]),
    ("Destroy a load balancer", ["OpenStack", "balancer", "destroy", "10"]),
    ("Plan 500 DNS record sets", ["OpenStack", "record-sets", "plan, no change", "500"]),
    ("Plan 100 pool members", ["OpenStack", "members", "plan, no change", "100"]),
    ("Apply 10 servers", ["OpenStack", SERVERS, "apply", "10"]),
    ("Destroy 10 servers", ["OpenStack", SERVERS, "destroy", "10"]),
];
const LEFT: f64 = 260.0;
const BAR_WIDTH: f64 = 390.0;
const TOP: usize = 40;
const ROW_HEIGHT: usize = 46;

pub fn draw(rows: &[(Row, Columns)]) -> String {
    let timed = Vec::from_iter(SHOWN.iter().filter_map(|(label, key)| {
        let (row, columns) = rows.iter().find(|(row, _)| [&row.cloud, &row.subject, &row.work, &row.size] == *key)?;
        Some((format!("{label} ({})", row.cloud), columns.seconds("Steady")?, columns.seconds("Peer")?))
    }));
    let height = TOP + timed.len() * ROW_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='22' font-weight='bold'>The time of one Terraform command. Shorter is better, and each pair has its own scale.</text>\n"
    );
    for (index, (label, steady, peer)) in timed.into_iter().enumerate() {
        let top = TOP + index * ROW_HEIGHT;
        svg += &format!("<text x='{}' y='{}' text-anchor='end'>{label}</text>\n", LEFT - 10.0, top + 21);
        for (name, seconds, colour, y) in [("Steady", steady, "#1f6feb", top), ("Go", peer, "#9aa4af", top + 18)] {
            let width = BAR_WIDTH * seconds / steady.max(peer);
            svg += &format!(
                "<rect x='{LEFT}' y='{y}' width='{width:.0}' height='16' fill='{colour}'/>\
                 <text x='{:.0}' y='{}'>{name} {} s</text>\n",
                LEFT + width + 6.0,
                y + 13,
                figure(Some(seconds))
            );
        }
    }
    svg + "</svg>\n"
}
