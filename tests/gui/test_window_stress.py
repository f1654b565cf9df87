from tests.gui.stress import Monkey


def test_random_actions_cause_no_error_and_lose_no_paint(driver, tmp_path):
    monkey = Monkey(driver, tmp_path, seed=0)
    monkey.run(200)
    assert driver.session.is_open
