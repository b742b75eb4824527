//! Completions and the manual page, both from the definition of the arguments.

use std::io;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::arguments::Arguments;

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "seedbed", &mut script);
    script
}

/// One page, with a section for each command.
pub fn man_page() -> io::Result<Vec<u8>> {
    let (mut page, mut root) = (Vec::new(), Arguments::command().disable_help_subcommand(true));
    root.build();
    let whole = Man::new(root.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    for command in root.get_subcommands() {
        let (own, mut parts) = (Man::new(command.clone()), Vec::new());
        own.render_synopsis_section(&mut parts)?;
        own.render_description_section(&mut parts)?;
        own.render_options_section(&mut parts)?;
        if command.get_after_help().is_some() {
            own.render_extra_section(&mut parts)?;
        }
        let parts = String::from_utf8_lossy(&parts).replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
        page.extend(format!(".SH \"SEEDBED {}\"\n{parts}", command.get_name().to_uppercase()).bytes());
    }
    Ok(page)
}
