//! wasm-bindgen as a program. Its version must be the library's, which one lock file sees to.

use std::error::Error;
use std::path::Path;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: percell-bindgen MODULE FOLDER".into());
    };
    // The folder that cargo builds in has the profile's name.
    let is_for_users = Path::new(module).parent().is_some_and(|it| it.ends_with("web"));
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.omit_default_module_path(true);
    Ok(bindgen.remove_producers_section(true).remove_name_section(is_for_users).generate(folder)?)
}
