//! The chart: for each command on 100 servers, Steady's time as a share of the Go provider's.

use crate::report::{Columns, Row, SERVERS, figure};

const LEFT: f64 = 220.0;
const BAR_WIDTH: f64 = 420.0;
const TOP: usize = 40;
const ROW_HEIGHT: usize = 46;

pub fn draw(rows: &[(Row, Columns)]) -> String {
    let shown = rows.iter().filter(|(row, _)| row.cloud == "sandbox" && row.subject == SERVERS && row.size == "100");
    let timed: Vec<_> =
        shown.filter_map(|(row, columns)| Some((row, columns.seconds("Steady")?, columns.seconds("Peer")?))).collect();
    let height = TOP + timed.len() * ROW_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='22' font-weight='bold'>100 servers with addresses, on the sandbox. Each pair has its own scale.</text>\n"
    );
    for (index, (row, steady, peer)) in timed.into_iter().enumerate() {
        let top = TOP + index * ROW_HEIGHT;
        svg += &format!("<text x='{}' y='{}' text-anchor='end'>{}</text>\n", LEFT - 10.0, top + 21, row.work);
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
