package io.urutau.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.connector.InstalledDrivers;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WildcardRules;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.testing.Loopback;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The tests that every source must pass. They use only the driver interfaces. A subclass supplies a
 * server that has a table {@code t}, with the 64-bit key {@code id} and the string column {@code
 * text}.
 */
public abstract class SourceContract {
  private final List<String> received = new ArrayList<>();
  Source source;
  SourceTable table;

  /**
   * Returns the plan of the source for a server at this {@code host:port}. If it has a password,
   * that must be {@code s3cret}.
   */
  protected abstract SourcePlan sourceAt(String address);

  /** Returns the {@code host:port} of the server that has the table. */
  protected abstract String address();

  /** Returns the full name of a table. Only the table {@code t} exists. */
  protected abstract TableName tableNamed(String name);

  protected abstract void insert(long id, String text);

  protected abstract void update(long id, String text);

  protected abstract void delete(long id);

  /**
   * Adds the integer column {@code more} to the table, and inserts a row that has a value in it.
   */
  protected abstract void insertWithMore(long id, int more);

  @AfterEach
  void closeSource() {
    source.close();
  }

  @Test
  void changesComeInOrderAndAStoredPositionGivesExactlyTheRest() throws InterruptedException {
    LogPosition start = attach();
    insert(1, "a");
    update(1, "b'\"ü");
    LogPosition middle = readFrom(start);
    assertThat(received).containsExactly("insert [1, a]", "update [1, b'\"ü]");

    delete(1);
    insert(2, "c");
    LogPosition end = readFrom(source.log().parse(middle.token()));

    assertThat(received.stream().distinct()).containsExactly("delete 1", "insert [2, c]");
    assertThat(readFrom(end).covers(end)).isTrue();
    assertThat(received).isEmpty();
  }

  @Test
  void positionsAreOrderedAndSurviveAsText() {
    LogPosition early = attach();
    insert(1, "a");
    LogPosition late = source.log().parse(source.log().mark().token());

    assertThat(late.covers(early)).isTrue();
    assertThat(early.covers(late)).isFalse();
    assertThat(early.latest(late).covers(late)).isTrue();
    assertThat(late.earliest(early).covers(late)).isFalse();
    assertThat(source.log().parse(late.label()).covers(early)).isTrue();
    assertThatThrownBy(() -> source.log().parse("no position"))
        .hasMessageContaining(SourceCodes.BAD_POSITION.id());
  }

  @Test
  void aNewColumnIsReportedBeforeItsFirstRowAndTheOthersKeepTheirIds() throws InterruptedException {
    LogPosition start = attach();
    List<Column> before = table.schema().columns();
    insert(1, "a");
    insertWithMore(2, 7);

    readFrom(start);

    assertThat(received).containsExactly("insert [1, a]", "insert [2, null, 7]");
    assertThat(table.schema().columns())
        .startsWith(before.toArray(Column[]::new))
        .extracting(Column::id)
        .doesNotHaveDuplicates();
  }

  @Test
  void anObserverDisturbsNoReader() throws InterruptedException {
    LogPosition start = attach();
    insert(1, "a");
    try (LogReader log = source.log().openLog(start, List.of(new FollowedTable(table, start)));
        LogReader observer =
            source.log().observe(start, List.of(new FollowedTable(table, start)))) {
      read(observer);
      read(log);
    }
    assertThat(received).containsExactly("insert [1, a]", "insert [1, a]");
  }

  @Test
  void aMissingTableIsNamedAndNotWaitedFor() {
    PipelinePlan plan = plan(address(), "missing");
    source = InstalledDrivers.source(plan);

    assertThatThrownBy(() -> source.catalog().check(plan.routes()))
        .hasMessageContaining("missing")
        .isInstanceOfSatisfying(UrutauException.class, e -> assertThat(e.retryable()).isFalse());
  }

  @Test
  void aServerThatIsDownIsAnOutageThatShowsNoSecret() {
    PipelinePlan plan = plan(Loopback.HOST + ":" + Loopback.freePort(), "t");
    source = InstalledDrivers.source(plan);

    assertThatThrownBy(source.log()::mark)
        .hasMessageNotContaining("s3cret")
        .isInstanceOfSatisfying(
            UrutauException.class,
            e ->
                assertThat(InstalledDrivers.driver(plan.source()).outages())
                    .anyMatch(e::is)
                    .allMatch(code -> code.outcome() == ErrorCode.Outcome.RETRY));
  }

  LogPosition attach() {
    insert(0, "before");
    PipelinePlan plan = plan(address(), "t");
    source = InstalledDrivers.source(plan);
    List<TableSchema> checked = source.catalog().check(plan.routes());
    AttachedTables attachedTables = source.log().attach(plan.routes(), false);
    table = attachedTables.tables().get(0);
    assertThat(checked).containsExactly(table.schema());
    assertThat(table.schema().keyColumns()).extracting(Column::name).containsExactly("id");
    return attachedTables.position();
  }

  private PipelinePlan plan(String address, String name) {
    TableRoute route =
        new TableRoute(
            tableNamed(name),
            new TableName("lake", name),
            WriteMode.UPSERT,
            List.of("id"),
            List.of(),
            true,
            1);
    SinkPlan unused = new SinkPlan("none", "lake", () -> "nowhere");
    return new PipelinePlan(
        "contract",
        sourceAt(address),
        unused,
        List.of(route),
        Duration.ofSeconds(1),
        WildcardRules.NONE);
  }

  private LogPosition readFrom(LogPosition from) throws InterruptedException {
    received.clear();
    List<FollowedTable> tables = List.of(new FollowedTable(table, from));
    source.log().checkResume(from, tables);
    try (LogReader log = source.log().openLog(from, tables)) {
      return read(log);
    }
  }

  private LogPosition read(LogReader log) throws InterruptedException {
    LogPosition mark = source.log().mark();
    ChangeListener listener =
        (ChangeListener)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ChangeListener.class},
                (proxy, method, arguments) -> {
                  switch (method.getName()) {
                    case "evolved" -> table = (SourceTable) arguments[1];
                    case "delete" -> received.add("delete " + ((Row) arguments[1]).longAt(0));
                    default ->
                        received.add(
                            method.getName()
                                + " "
                                + JavaValues.of(
                                    (Row) arguments[arguments.length - 1],
                                    table.schema().columns()));
                  }
                  return null;
                });
    await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .until(
            () -> {
              log.read(listener);
              return !log.inTransaction() && log.position().covers(mark);
            });
    return log.position();
  }
}
