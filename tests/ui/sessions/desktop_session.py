"""The session of test_desktop.py."""

from dialog_steps import (
    cancel_a_run,
    layers_arrive_in_one_group_that_is_fit_to_show,
    outputs_that_vary,
    rerun_onto_open_layers,
    run_a_batch,
    run_every_dialog_with_its_defaults,
    run_the_three_analyses,
    type_a_season_and_a_box_across_the_date_line,
)
from explorer_steps import (
    explore_a_joined_som,
    explore_a_som,
    explore_a_stack,
    explore_components,
    explore_lags_and_t_mode,
    explore_rules,
    leave_no_garbage_to_the_explorers_threads,
    remove_layers_under_the_dock,
    save_and_reopen,
)
from model_steps import (
    keep_a_region_and_months_through_the_designer,
    run_a_model_of_version_2,
    run_the_models,
)
from plugin_steps import install_the_zip, unload_and_reload
from stepping import problems, take


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    install_the_zip, run_every_dialog_with_its_defaults, run_the_three_analyses,
    layers_arrive_in_one_group_that_is_fit_to_show,
    type_a_season_and_a_box_across_the_date_line,
    outputs_that_vary, rerun_onto_open_layers, cancel_a_run, explore_a_stack,
    explore_components, explore_lags_and_t_mode, explore_a_joined_som, explore_a_som, explore_rules,
    save_and_reopen, run_the_models, keep_a_region_and_months_through_the_designer,
    run_a_model_of_version_2, run_a_batch,
    leave_no_garbage_to_the_explorers_threads, remove_layers_under_the_dock, unload_and_reload,
    leave_no_error_in_the_log,
]  # fmt: skip


EXPECTED = ("cancelled", "will be lost when QGIS closes")  # QGIS logs our offer to keep results

take(STEPS, harmless=lambda _, message: any(words in message for words in EXPECTED))
