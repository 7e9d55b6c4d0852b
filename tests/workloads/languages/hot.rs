// Spends its time in Mixer::hot_function, for a second.
use std::time::Instant;

struct Mixer<T>(T);

impl Mixer<u64> {
    #[inline(never)]
    fn hot_function(&mut self) {
        for i in 0..100_000 {
            self.0 = (self.0 * 31 + i) % 1_000_003;
        }
    }
}

#[inline(never)]
fn outer_function() -> u64 {
    let (began, mut mixer) = (Instant::now(), Mixer(1));

    while began.elapsed().as_secs() < 1 {
        mixer.hot_function();
    }
    mixer.0
}

fn main() {
    std::process::exit((outer_function() > 1_000_003) as i32);
}
