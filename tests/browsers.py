"""Starts headless browsers and loads HTML pages in them."""

import html
import os
import shutil
from pathlib import Path

import pytest
from conftest import BUILD

webdriver = pytest.importorskip("selenium.webdriver")
# Collects the page's uncaught JavaScript errors in `window.errors`.
ERROR_LISTENER = "<script>errors = []; onerror = (message) => errors.push(message)</script>"


def start_chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    flags = ["--headless", "--disable-dev-shm-usage", "--disable-background-networking"]
    for flag in [*flags, "--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    return webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(shutil.which("chromedriver")))


def start_firefox():
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=BUILD / "geckodriver/bin")
    if not (driver and shutil.which("firefox")):
        pytest.skip("needs firefox and geckodriver")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options=options, service=webdriver.firefox.service.Service(driver, log_path=os.devnull))


def load_in_frame(browser, page, width=1200):
    """Loads `page` in an iframe of `width` pixels, because a browser window has a minimum width above a phone's."""
    text = html.escape(Path(page).read_text().replace("<title>", ERROR_LISTENER + "<title>", 1))
    style = f"width: {width}px; height: 95vh; border: 0"
    frame = f'<iframe style="{style}" srcdoc="{text}"></iframe>'
    Path("frame.html").write_text(f'<!DOCTYPE html><meta charset="utf-8"><body style="margin: 0">{frame}')
    browser.get(Path("frame.html").resolve().as_uri())
    browser.switch_to.frame(0)
    assert browser.execute_script("return window.errors") == []
