//! Gives a test a process to itself. A process starts its thread pool, loads its drivers and reads
//! Mesa's variables only once, and memory can only be measured with no other test running.

use std::process::Command;

/// Runs the current test again in a process of its own, where this calls `test`, and gives what
/// that process wrote to standard error.
pub fn in_own_process(variables: &[(&str, &str)], test: impl FnOnce()) -> String {
    const MARK: &str = "PERCELL_TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        test();
        return String::new();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output = command.env(MARK, "1").envs(variables.iter().copied()).output().unwrap();
    let [log, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && log.contains("1 passed"), "{log}\n{errors}");
    errors.into()
}
