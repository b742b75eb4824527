//! Trees of size 100 by each method: `cargo bench --bench trees`. The modules are compiled in, since they are not public.

#[allow(dead_code, unused_imports)]
#[path = "../src/choice/mod.rs"]
mod choice;
#[allow(dead_code, unused_imports)]
#[path = "../src/core/random.rs"]
mod random;

mod core {
    pub(crate) use super::random;
}

use std::collections::HashSet;
use std::time::Instant;

use choice::{Bias, Choices, Trees, nested_search};
use random::{Address, Stream};

const TREES: u64 = 100;
/// The decisions that a method may spend on one tree, which take about 50 ms.
const EFFORT: u64 = 2_000_000;

fn sample(trees: &Trees, bias: &Bias, stream: &mut Stream) -> Option<String> {
    let mut spent = 0;
    while spent < EFFORT {
        let derived = trees.grammar.derive(&trees.target, Choices::new(bias, &[], stream));
        if derived.miss == 0.0 {
            return Some(derived.text);
        }
        spent += derived.decisions.len() as u64 + 10;
    }
    None
}

fn search(trees: &Trees, bias: &Bias, stream: &mut Stream) -> Option<String> {
    nested_search(&trees.grammar, &trees.target, bias, EFFORT, stream)
}

type Method = fn(&Trees, &Bias, &mut Stream) -> Option<String>;

fn main() {
    for height in [6, 36] {
        let (started, trees, plain) = (Instant::now(), Trees::new(100, height).unwrap(), Bias::default());
        println!("height {height}: tuned once in {:.1?}", started.elapsed());
        let methods: [(&str, Method, &Bias); 4] = [
            ("random sampling", sample, &plain),
            ("tuned sampling", sample, &trees.bias),
            ("nested search", search, &plain),
            ("tuned nested search", search, &trees.bias),
        ];
        for (name, method, bias) in methods {
            let timed = |tree| {
                let started = Instant::now();
                (method(&trees, bias, &mut Address::root(tree).stream()), started.elapsed())
            };
            let (found, times): (Vec<_>, Vec<_>) = (0..TREES).map(timed).unzip();
            let (exact, shapes) =
                (found.iter().flatten().count(), found.iter().flatten().collect::<HashSet<_>>().len());
            let (mean, slowest) =
                (times.iter().sum::<std::time::Duration>() / TREES as u32, times.iter().max().unwrap());
            println!(
                "  {name:20} {exact:3} of {TREES} exact, {shapes:3} shapes, mean {mean:.1?}, slowest {slowest:.1?}"
            );
        }
    }
}
