"""The session of test_views.py."""

from layout_steps import offer_the_sheets_dialog, open_a_layout, save_and_reopen
from panel_steps import (
    do_without_the_stack,
    explain_a_correlation,
    explain_a_som_and_a_comparison,
    name_the_season_and_the_lag,
    open_results_of_the_first_release,
    plot_a_cell_with_its_component,
    plot_a_cell_with_its_events,
    step_through_bands_with_their_own_looks,
)
from stepping import take
from view_steps import (
    click_a_stack_from_0_to_360,
    draw_a_box_and_pick_a_point,
    keep_outlines_and_centres_whole,
    load_dots_and_legends_but_no_unwanted_coasts,
    show_each_view,
    unload_in_a_view,
)

STEPS = [
    explain_a_correlation, do_without_the_stack, show_each_view, draw_a_box_and_pick_a_point,
    click_a_stack_from_0_to_360,
    keep_outlines_and_centres_whole, step_through_bands_with_their_own_looks,
    plot_a_cell_with_its_component, plot_a_cell_with_its_events, explain_a_som_and_a_comparison,
    load_dots_and_legends_but_no_unwanted_coasts, name_the_season_and_the_lag,
    open_results_of_the_first_release, open_a_layout,
    offer_the_sheets_dialog, save_and_reopen, unload_in_a_view,
]  # fmt: skip


take(STEPS, harmless=lambda tag, _: tag == "OGR")
