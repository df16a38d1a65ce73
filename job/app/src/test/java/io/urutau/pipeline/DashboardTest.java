package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import io.urutau.testing.TcpRelay;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard of a running pipeline, in Chromium. */
class DashboardTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)> 100%";
  private static final List<String> VIEWS =
      List.of("Streams", "Workers", "Events", "Logs", "Overview");
  private static final int MANY = Integer.getInteger("dashboard.tables", 20);

  private final ApiClient api = new ApiClient();
  @AutoClose private final DashboardBrowser browser = new DashboardBrowser();
  private final Page page = browser.page;

  @TempDir Path folder;

  @Test
  void someoneOnCallFollowsAPipelineAndActsOnIt() {
    try (TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder)
                .table("orders", "primaryKey: [id]")
                .table("odd", "primaryKey: [id], target: 'lake.\"" + MARKUP + "\"'");
        TcpRelay network = new TcpRelay(api.port())) {
      mirror.source.execute(
          "CREATE TABLE orders (id int PRIMARY KEY)", "CREATE TABLE odd (id int PRIMARY KEY)");
      String site = network.through("http://" + api.address() + "/");
      try (TestJob job = start(mirror)) {
        signsIn(site);
        followsAStream(mirror);
        explainsAProxysError();
        showsNamesAsText();
        actsOnlyWhenConfirmed(job);

        network.cut();
        browser.shows("#status", "disconnected");
        network.repair();
        browser.shows("#status", "healthy");

        page.setViewportSize(375, 700);
        for (String view : VIEWS) {
          browser.go(view);
          page.waitForFunction("document.documentElement.scrollWidth <= innerWidth");
        }
        stopsWithMoreTabsThanConnections(site, job);
      }
      assertThat(browser.requests)
          .allMatch(url -> url.startsWith(site))
          .noneMatch(url -> url.matches(".*/api/v1/(pipeline|tables|workers).*"));
    }
  }

  @Test
  void aFailedTableShowsItsRowAndTheWayOut() {
    try (TestPipeline mirror =
        new TestPipeline(SqlEngine.POSTGRES, folder)
            .table("bad", "primaryKey: [id]")
            .table("good", "primaryKey: [id]")) {
      mirror.source.execute(
          "CREATE TABLE bad (id int PRIMARY KEY, total numeric(9, 2))",
          "CREATE TABLE good (id int PRIMARY KEY)");
      mirror.topLevelKeys.put("onTableError", "stop");
      try (TestJob job = start(mirror)) {
        browser.signIn(api);
        browser.shows(".verdict", "2 tables streaming");
        mirror.source.execute("INSERT INTO bad VALUES (7, 'NaN')");
        assertThatThrownBy(job::awaitEnd).hasMessageContaining("URU0017");
        page.waitForSelector("main.stale");
        browser.shows("#status", "failed");
        browser.shows("main", "id=7");
      }
      mirror.topLevelKeys.clear();
      try (TestJob job = start(mirror)) {
        browser.shows("#last-error", "URU0017");
        browser.shows(".verdict", "1 table failed. 1 table streaming");
        for (String text : List.of("lake.bad", "id=7", "onBadValue", "tries again by itself")) {
          browser.shows(".problem", text);
        }
        pausesAndUnpauses(mirror, job);

        browser.goToTable("lake.bad");
        browser.shows(".heading .pill", "failed");
        browser.shows(".problem", "id=7");
        browser.press("Retry");
        job.awaitThat(
            () ->
                assertThat(api.get("events?type=action").findValuesAsText("action"))
                    .contains("retry"));
        mirror.source.execute("UPDATE bad SET total = 7");
        browser.shows(".heading .pill", "streaming");
        browser.shows("#status", "healthy");
        job.awaitThat(mirror::assertAllEqual);
      }
    }
  }

  @Test
  void manyTablesAreMarkedOneByOneAndTheirProblemsGrouped() throws SQLException {
    try (TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder).table("*", "createIfNotExists: true");
        Statement rival = mirror.source.connect().createStatement()) {
      for (int table = 1; table <= MANY; table++) {
        mirror.source.execute("CREATE TABLE t%03d (id int PRIMARY KEY)".formatted(table));
      }
      mirror.sinkKeys.put("maintenance", Map.of("compaction", Map.of("interval", "2s")));
      try (TestJob job = start(mirror)) {
        browser.signIn(api);
        browser.shows(".verdict", MANY + " tables streaming");
        marksOnlyTheCopyThatWaits(rival);
        keepsTheFocusAndResetsTheScroll(job);
        searchesAllEntries();

        new InProcessCommands(mirror).expect(0, "suspend", "--all");
        browser.go("Overview");
        browser.shows(".problem", "and " + (MANY - 1) + " other tables");
        page.getByText("other tables").click();
        browser.shows(".pages:visible", "of " + MANY);
        browser.showsCount("tbody:visible .pill[data-tone=degraded]", 15);
        new InProcessCommands(mirror).expect(0, "resume", "--all");
        browser.shows("#status", "healthy");
      }
    }
  }

  private void signsIn(String site) {
    page.navigate(site + "#token=stale");
    browser.shows(".gate", "not this run's");
    page.getByLabel("Token").fill(ApiClient.TOKEN);
    browser.press("Open");
    browser.shows(".verdict", "2 tables streaming, caught up");
    page.navigate(site + "#token=stale");
    page.reload();
    browser.shows("#status", "healthy");
    assertThat(page.url()).doesNotContain("token");
  }

  private void followsAStream(TestPipeline mirror) {
    browser.go("Streams");
    browser.search("ORD");
    browser.showsCount("tbody tr", 1);
    page.locator("tbody a").click();
    mirror.source.execute("INSERT INTO orders SELECT generate_series(1, 1234)");
    browser.shows(".tiles", "1,234");
    browser.press("6h");
    page.waitForFunction(
        "[...document.querySelectorAll('canvas')].filter(canvas => Chart.getChart(canvas).data.datasets[0].data.length).length === 3");
    page.locator(".tiles button").click();
    browser.shows("[role=status]", "Position copied");
  }

  private void explainsAProxysError() {
    String busy =
        "Chart.getChart(document.querySelectorAll('canvas')[1]).data.datasets[0].data.some(point => point.y > 0)";
    page.waitForFunction(busy);
    page.route(
        "**/api/v1/**",
        route ->
            route.fulfill(
                new Route.FulfillOptions().setStatus(502).setBody("<h1>Bad Gateway</h1>")));
    page.evaluate(
        "name => location.hash = 'streams/' + encodeURIComponent(name)", "lake." + MARKUP);
    browser.shows(".trends .bad", "A proxy cannot reach the job (HTTP 502)");
    assertThat(page.evaluate(busy)).as("the other table's rows are charted").isEqualTo(false);
    browser.pressAndConfirm("Pause");
    browser.shows("[role=alert]", "A proxy cannot reach the job (HTTP 502)");
    browser.assertLegibleInBothThemes();
    browser.press("Close");
    page.unrouteAll();
    browser.press("Load again");
    browser.showsCount(".trends .bad:visible", 0);
    browser.requests.removeIf(url -> url.contains("/actions/pause/"));
  }

  private void showsNamesAsText() {
    // The list keeps its search while one of its tables is open.
    browser.go("Streams");
    browser.showsCount("tbody tr", 1);
    browser.search("");
    for (String view : VIEWS) {
      browser.go(view);
      browser.shows("main", MARKUP);
      assertThat(page.locator("main img").count()).isZero();
    }
  }

  private void actsOnlyWhenConfirmed(TestJob job) {
    browser.go("Workers");
    browser.search("100%");
    browser.showsCount("tbody tr", 1);
    browser.press("Restart");
    browser.press("Keep as it is");
    assertThat(browser.requests).noneMatch(url -> url.contains("/actions/"));
    browser.pressAndConfirm("Restart");
    job.awaitThat(
        () ->
            assertThat(api.get("events?type=worker_reset").findValuesAsText("message"))
                .singleElement()
                .asString()
                .contains(MARKUP));

    page.locator("tbody a").click();
    browser.pressAndConfirm("Copy again");
    browser.go("Events");
    page.getByLabel("Type of event").selectOption("problems");
    browser.shows(
        ".event[data-tone=WARN]", MARKUP + " is copied again, because a user asked for it");
  }

  /** A browser opens six connections to one server. */
  private void stopsWithMoreTabsThanConnections(String site, TestJob job) {
    Page tab = page;
    for (int tabs = 1; tabs < 7; tabs++) {
      tab = browser.newTab();
      tab.navigate(site + "#workers");
      tab.waitForSelector("#status");
    }
    page.bringToFront();
    page.evaluate(
        """
        () => {
          const pill = document.querySelector('#status');
          window.seen = new Set();
          new MutationObserver(() => seen.add(pill.textContent)).observe(pill, { childList: true });
        }
        """);
    browser.pressAndConfirm("Stop pipeline");
    job.awaitEnd();
    tab.waitForSelector("body:has(main.stale) #status[data-tone=stopped]");
    page.waitForSelector("main.stale");
    assertThat(page.evaluate("[...seen].filter(status => status !== 'healthy')"))
        .isEqualTo(List.of("stopping", "stopped"));
  }

  private void pausesAndUnpauses(TestPipeline mirror, TestJob job) {
    browser.goToTable("lake.good");
    browser.showsCount(".problem", 0);
    browser.pressAndConfirm("Pause");
    browser.shows(".heading .pill", "paused");
    mirror.source.execute("INSERT INTO good VALUES (1)");
    browser.go("Overview");
    for (String view : VIEWS) {
      browser.go(view);
      browser.shows("main", "lake.bad");
      browser.assertLegibleInBothThemes();
    }
    browser.shows("#paused", "1 table paused: lake.good");
    browser.goToTable("lake.good");
    browser.press("Unpause");
    browser.shows(".heading .pill", "streaming");
    job.awaitThat(() -> mirror.assertEqual("good"));
  }

  private void marksOnlyTheCopyThatWaits(Statement rival) throws SQLException {
    rival.execute("BEGIN; LOCK TABLE t002");
    browser.goToTable("lake.t002");
    browser.pressAndConfirm("Copy again");
    browser.shows(".problem", "lock");
    browser.go("Streams");
    browser.search("degraded");
    browser.showsCount("tbody tr", 1);
    browser.shows("tbody tr", "lake.t002");
    rival.execute("COMMIT");
    browser.shows("#status", "healthy");
  }

  /** A paused table's lag grows, so it would move to the top. */
  private void keepsTheFocusAndResetsTheScroll(TestJob job) {
    browser.search("lake.t00");
    browser.press("Lag");
    page.keyboard().press("Tab");
    page.locator("tbody a").getByText("lake.t009").focus();
    api.act("pause/lake.t009");
    job.awaitThat(() -> assertThat(api.get("tables/lake.t009").get("lag_s").asInt()).isPositive());
    browser.shows("tbody tr:has(:focus)", "paused");
    browser.search("");
    browser.shows("tbody tr:first-of-type", "lake.t009");
    browser.press("Unpause all");

    page.evaluate("scrollTo(0, document.body.scrollHeight)");
    assertThat(page.evaluate("scrollY > 0")).isEqualTo(true);
    browser.go("Workers");
    page.waitForFunction("scrollY === 0");
  }

  /** The first entry is on no first page. */
  private void searchesAllEntries() {
    for (String view : List.of("Logs", "Events")) {
      browser.go(view);
      browser.search("OF PIPELINE");
      browser.showsCount(".log, .event", 1);
      PlaywrightAssertions.assertThat(page.locator("main time"))
          .hasText(Pattern.compile("\\w{3} \\d+ \\d\\d:\\d\\d:\\d\\d"));
    }
    browser.search("");
    browser.showsCount(".event", 50);
    browser.showsCount(".event [data-type=job_started]", 0);
    browser.press("Older");
    browser.shows(".pages:visible", "Page 2");
    page.getByLabel("Type of event").selectOption("job_started");
    browser.showsCount(".event", 1);
    browser.shows(".event", "has started");
  }

  private TestJob start(TestPipeline mirror) {
    TestJob job = TestJob.start(api.serving(mirror.run(false, 0, 0)));
    job.awaitThat(api::status);
    return job;
  }
}
