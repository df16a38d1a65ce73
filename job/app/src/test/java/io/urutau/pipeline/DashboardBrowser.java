package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * Chromium, with the steps that a user takes in the dashboard. Closing it fails on a script error.
 */
final class DashboardBrowser implements AutoCloseable {
  private static final List<String> QUIET =
      List.of(
          "--disable-gpu",
          "--disable-quic",
          "--no-first-run",
          "--disable-background-networking",
          "--disable-component-update",
          "--disable-sync");

  /** Lists each visible text whose contrast with its background is under WCAG's 4.5:1. */
  private static final String FAINT_TEXTS =
      """
      () => {
        const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
        const luminance = (colours) => {
          colours.forEach((colour) => { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); });
          const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255)
              .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const behind = (element) =>
            element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
        return [...document.querySelectorAll('body *:not(:disabled)')]
            .filter((element) => element.checkVisibility()
                && [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
            .filter((element) => {
              const ratio = luminance(behind(element))
                  / luminance([...behind(element), getComputedStyle(element).color]);
              return Math.max(ratio, 1 / ratio) < 4.5;
            })
            .map((element) => element.textContent);
      }
      """;

  final List<String> requests = new CopyOnWriteArrayList<>();
  final Page page;
  private final List<String> faults = new CopyOnWriteArrayList<>();
  private final Playwright playwright;
  private final BrowserContext window;

  DashboardBrowser() {
    Path chromium = chromium();
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    window =
        playwright
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(chromium).setArgs(QUIET))
            .newContext();
    PlaywrightAssertions.setDefaultAssertionTimeout(60_000);
    page = newTab();
  }

  Page newTab() {
    Page tab = window.newPage();
    tab.onRequest(request -> requests.add(request.url()));
    tab.onPageError(faults::add);
    tab.onDialog(alert -> faults.add("a script ran"));
    tab.onConsoleMessage(
        message -> {
          if (!message.text().startsWith("Failed to load resource")) {
            faults.add(message.text());
          }
        });
    return tab;
  }

  void signIn(ApiClient api) {
    page.navigate("http://" + api.address() + "/#token=" + ApiClient.TOKEN);
    shows("nav [aria-current]", "Overview");
  }

  void go(String view) {
    page.locator("nav").getByText(view).click();
    shows("nav [aria-current]", view);
  }

  void goToTable(String target) {
    go("Streams");
    search(target);
    page.locator("tbody a").first().click();
    shows(".heading h1", target);
  }

  void search(String text) {
    page.getByLabel("Search").fill(text);
  }

  void press(String button) {
    page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName(button).setExact(true))
        .click();
  }

  void pressAndConfirm(String button) {
    press(button);
    page.locator("dialog .primary").click();
  }

  void shows(String selector, String text) {
    PlaywrightAssertions.assertThat(page.locator(selector)).containsText(text);
  }

  void showsCount(String selector, int count) {
    PlaywrightAssertions.assertThat(page.locator(selector)).hasCount(count);
  }

  void assertLegibleInBothThemes() {
    for (int theme = 0; theme < 2; theme++) {
      assertThat(page.evaluate(FAINT_TEXTS)).as("texts under 4.5:1").isEqualTo(List.of());
      press("Switch between light and dark");
    }
  }

  @Override
  public void close() {
    playwright.close();
    assertThat(faults).isEmpty();
  }

  private static Path chromium() {
    Optional<Path> found =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .flatMap(
                place ->
                    Stream.of("chromium", "chromium-browser", "google-chrome")
                        .map(name -> Path.of(place, name)))
            .filter(Files::isExecutable)
            .findFirst();
    Assumptions.assumeTrue(
        found.isPresent() || "true".equals(System.getenv("CI")), "Chromium is not on the PATH");
    return found.orElseThrow();
  }
}
