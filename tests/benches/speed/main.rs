//! Pristine against stock Standard, `cp -R` and `jq`, each pair in the same run.
//!
//! `cargo bench -p e2e` runs everything. Words after `--` keep only the parts, or the releases, that they name.

#[cfg(target_os = "linux")]
mod command;
#[cfg(target_os = "linux")]
mod compare;
#[cfg(target_os = "linux")]
mod preset;
#[cfg(target_os = "linux")]
mod race;
#[cfg(target_os = "linux")]
mod shell;

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the benchmark runs on Linux");
}

#[cfg(target_os = "linux")]
fn main() {
    use e2e::Dsh;

    let words = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    let (releases, parts): (Vec<String>, Vec<String>) = words.partition(|word| word.starts_with("0."));
    let wanted = |name: &str, among: &[String]| among.is_empty() || among.iter().any(|word| name.contains(word));
    let real_hosts = Dsh::ALL.into_iter().filter(|dsh| *dsh != Dsh::Imitation);
    type Part = (&'static str, fn(Dsh));
    let on_hosts: [Part; 7] = [
        ("boot", preset::boot),
        ("first-turn", preset::first_turn),
        ("later-turns", preset::later_turns),
        ("fan-out", preset::fan_out),
        ("bash-calls", shell::bash_calls),
        ("shell", shell::run),
        ("compare", compare::run),
    ];
    for (_, part) in on_hosts.into_iter().filter(|(name, _)| wanted(name, &parts)) {
        real_hosts.clone().filter(|dsh| wanted(dsh.version(), &releases)).for_each(part);
    }
    let alone: [(&str, fn()); 3] =
        [("install", command::install), ("verify", command::verify), ("repair", command::repair)];
    alone.into_iter().filter(|(name, _)| wanted(name, &parts)).for_each(|(_, part)| part());
}
