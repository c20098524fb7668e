//! A program's own types as arguments and results.

use std::collections::BTreeMap;

use percell::{Argument, ErrorKind};
use serde::{Deserialize, Serialize};

use crate::{refused, run};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Metal,
    Glass,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ball {
    id: u64,
    at: [f32; 2],
    kind: Kind,
    is_lit: bool,
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Shape {
    Square { side: i32, hole: Option<i32> },
    Path { steps: Vec<i32> },
}

on_every_backend! {
    fn structs_go_in_and_come_out(device) {
        let source = "function (balls) {
            const { id, at: [x, y], kind, is_lit } = balls[this.thread.x];
            return { id: id + 1, at: [y, x / 2], kind: is_lit ? 'Glass' : kind, is_lit: !is_lit };
        }";
        let ball = |n: u8| Ball { id: (1 << 52) + u64::from(n), at: [n.into(), 0.25], kind: Kind::Metal, is_lit: n % 3 == 1 };
        let balls = Vec::from_iter((0..40).map(ball));
        let result = device.kernel(source).build().unwrap().run((Argument::serialized(&balls).unwrap(),)).unwrap();
        let next = |it: &Ball| Ball {
            id: it.id + 1,
            at: [it.at[1], it.at[0] / 2.0],
            kind: if it.is_lit { Kind::Glass } else { it.kind },
            is_lit: !it.is_lit,
        };
        assert_eq!(result.deserialized::<Ball>().unwrap(), Vec::from_iter(balls.iter().map(next)));

        refused(result.deserialized::<f32>(), ErrorKind::Output, "cell 0");
        refused(result.field("id").unwrap().deserialized::<u32>(), ErrorKind::Output, "expected u32");
        refused(result.field("at").unwrap().deserialized::<[i32; 2]>(), ErrorKind::Output, "0.25");
    }

    fn unlike_elements_keep_their_own_properties(device) {
        let source = "function ({ shapes }) {
            const it = shapes[this.thread.x];
            if (it.type === 'Square') return it.side ** 2 - (it.hole ?? 0.5);
            let sum = 0;
            for (const step of it.steps) sum += step;
            return sum;
        }";
        let shapes = [
            Shape::Square { side: 3, hole: Some(1) },
            Shape::Path { steps: vec![1, 2, 3] },
            Shape::Square { side: 4, hole: None },
            Shape::Path { steps: vec![10] },
        ];
        let scene = Argument::serialized(&BTreeMap::from([("shapes", shapes)])).unwrap();
        assert_eq!(run(device, source, 4, (scene,)), [8.0, 6.0, 15.5, 10.0]);
        refused(Argument::serialized(&[u64::MAX]), ErrorKind::Argument, "2^53");
    }
}
