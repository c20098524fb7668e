//! The Rust programs, against the same physics in doubles.

use percell::Buffer;
use serde_json::{Value, json};

use super::pictures::{assert_looks_like, drawn_by_node, source};
use super::{devices, jacobi, nbody, reaction_diffusion};

const WIDTH: usize = 24;
const HEIGHT: usize = 16;
const PICTURE: [usize; 2] = [36, 24];

fn numbers(buffer: &Buffer) -> Vec<f64> {
    buffer.to_vec().unwrap().into_iter().map(f64::from).collect()
}

#[track_caller]
fn assert_close(found: &Buffer, expected: &[f64], tolerance: f64, what: &str) {
    let found = numbers(found);
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "{what}: {at} is {found}, not {expected}");
    }
}

/// Checks a picture against Node's drawing of the same numbers.
#[track_caller]
fn assert_drawn(picture: &Buffer, example: &str, state: &Buffer, what: &str) {
    let mut nested: Vec<Value> = numbers(state).into_iter().map(Value::from).collect();
    for &length in state.shape().iter().rev() {
        nested = nested.chunks(length).map(|it| json!(it)).collect();
    }
    let source = source("common/sample.js") + &source(&format!("{example}/draw.js"));
    assert_looks_like(picture, &drawn_by_node(&source, PICTURE, &nested), 0, what);
}

fn gray_scott(cells: &[f64]) -> Vec<f64> {
    const WEIGHTS: [f64; 9] = [0.05, 0.2, 0.05, 0.2, -1.0, 0.2, 0.05, 0.2, 0.05];
    let cell = |at: usize| {
        let (x, y) = (at % WIDTH, at / WIDTH);
        let within = |index: usize, count| index.clamp(1, count) - 1;
        let near = |i: usize| within(y + i / 3, HEIGHT) * WIDTH + within(x + i % 3, WIDTH);
        let laplacian = |c: usize| (0..9).map(|i| WEIGHTS[i] * cells[2 * near(i) + c]).sum::<f64>();
        let (u, v) = (cells[2 * at], cells[2 * at + 1]);
        let (feed, kill) = (0.037, 0.058 + 0.0065 * x as f64 / WIDTH as f64);
        [
            u + laplacian(0) - u * v * v + feed * (1.0 - u),
            v + laplacian(1) / 2.0 + u * v * v - (feed + kill) * v,
        ]
    };
    (0..WIDTH * HEIGHT).flat_map(cell).collect()
}

#[test]
fn reaction_diffusion() {
    for (backend, device) in devices() {
        let start = reaction_diffusion::sow(device, [WIDTH, HEIGHT]).unwrap();
        let expected = (0..60).fold(numbers(&start), |cells, _| gray_scott(&cells));
        assert!(expected.chunks(2).any(|cell| cell[1] > 0.2), "nothing grows");
        let cells = reaction_diffusion::grow(device, start, 60).unwrap();
        assert_close(&cells, &expected, 1e-5, backend);
        let picture = reaction_diffusion::draw(device, &cells, PICTURE).unwrap();
        assert_drawn(&picture, "reaction_diffusion", &cells, backend);
    }
}

/// Laplace's equation, solved by another method.
fn gauss_seidel(fixed: &[f64]) -> Vec<f64> {
    let mut volts = fixed.to_vec();
    for at in (0..2000).flat_map(|_| 0..fixed.len()).filter(|&at| fixed[at] == 0.0) {
        let (x, y) = (at % WIDTH, at / WIDTH);
        let near = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
        let inside = near.into_iter().filter(|&(x, y)| x < WIDTH && y < HEIGHT);
        volts[at] = inside.map(|(x, y)| volts[y * WIDTH + x]).sum::<f64>() / 4.0;
    }
    volts
}

#[test]
fn jacobi() {
    for (backend, device) in devices() {
        let electrodes = jacobi::electrodes(device, [WIDTH, HEIGHT]).unwrap();
        let fixed = numbers(&electrodes);
        assert!(fixed.contains(&1.0) && fixed.contains(&-1.0));
        // An empty box of this size loses 1.2% of its error a step, and electrodes only help. So the
        // error is under 100 residuals, and falls to a millionth within 1200 steps.
        let (volts, steps) = jacobi::solve(device, &electrodes, 1e-6).unwrap();
        assert_close(&volts, &gauss_seidel(&fixed), 1e-4, backend);
        assert!((200..=1200).contains(&steps), "{backend} takes {steps} steps");
        assert_drawn(&jacobi::draw(device, &volts, PICTURE).unwrap(), "jacobi", &volts, backend);
    }
}

#[test]
fn nbody() {
    let start = nbody::galaxies(20);
    let mut bodies: Vec<_> = start.0.iter().map(|it| it.map(f64::from)).collect();
    let mut velocities: Vec<_> = start.1.iter().map(|it| it.map(f64::from)).collect();
    let (dt, softening) = (f64::from(nbody::DT), f64::from(nbody::SOFTENING));
    for _ in 0..25 {
        for (body, velocity) in bodies.iter().zip(&mut velocities) {
            for other in &bodies {
                let offset = [other[0] - body[0], other[1] - body[1]];
                let cubed = offset[0].hypot(offset[1]).hypot(softening).powi(3);
                *velocity =
                    [0, 1].map(|axis| velocity[axis] + dt * other[2] * offset[axis] / cubed);
            }
        }
        for (body, [vx, vy]) in bodies.iter_mut().zip(&velocities) {
            *body = [body[0] + vx * dt, body[1] + vy * dt, body[2]];
        }
    }
    for (backend, device) in devices() {
        let simulation = nbody::simulation(device, bodies.len(), 25).unwrap();
        let end = simulation.start((&start.0, &start.1)).wait().unwrap();
        assert_close(&end[0], bodies.as_flattened(), 1e-4, backend);
        assert_close(&end[1], velocities.as_flattened(), 1e-3, backend);
        assert_drawn(&nbody::draw(device, &end[0], PICTURE).unwrap(), "nbody", &end[0], backend);
    }
}
