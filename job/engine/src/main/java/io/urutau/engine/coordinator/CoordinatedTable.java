package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.state.DetachedTable;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the coordinator knows of one table during an epoch. Only the coordinator's thread uses it.
 */
final class CoordinatedTable {
  /** What the workers are doing with the table. */
  enum Activity {
    IDLE,
    /** Its stored state is being read and prepared. */
    STARTING,
    RUNNING,
    /** It gets no more commit boundaries, and its committer is finishing. */
    CLOSING
  }

  final int id;
  TableRoute route;

  /** The source table with the key that the target has, for the pipeline record. */
  DiscoveredTable source;

  TableLifecycle life;
  Activity activity = Activity.IDLE;
  int generation;

  /** Whether the recorded progress lists the table. If so, {@link #held} is out of date. */
  boolean listed;

  /** See {@link DetachedTable#held}. */
  DetachedTable.@Nullable HeldPosition held;

  /** The target's last known state; null until the table has been started in this epoch. */
  @Nullable TableState state;

  /** The table's last error in this epoch, until it is streaming again. */
  @Nullable UrutauException error;

  /** Whether the present generation has had an error. Later ones only follow from that. */
  boolean generationFailed;

  /** Whether its only failure has asked for a repair, which may well get past it. */
  boolean awaitsFirstRepair;

  /**
   * Whether the committer has ended the present generation before the log reader's report of why
   * has come.
   */
  boolean endedEarly;

  /** What keeps its copy from going on. */
  @Nullable CodedEvent waitingFor;

  /**
   * What is left to do once the table is closed, and its last commit is known to have succeeded.
   */
  Runnable afterClose = () -> {};

  /**
   * For a new table, the tables that vanished from the source when it appeared. It may be one of
   * them under a new name, so it starts only when the log has shown what became of them.
   */
  Set<CoordinatedTable> possibleOrigins = Set.of();

  CoordinatedTable(int id, TableRoute route, DiscoveredTable source, TableLifecycle life) {
    this.id = id;
    this.route = route;
    this.source = source;
    this.life = life;
  }

  TableName target() {
    return route.target();
  }

  /** The table's key in the maps of the pipeline record. */
  String name() {
    return route.target().toString();
  }

  TablePhase phase() {
    return life.phase();
  }

  TableGeneration current() {
    return new TableGeneration(id, generation);
  }

  /** Whether the table is reading the log for rows that it has published, or is about to. */
  boolean followsLog() {
    return phase() == TablePhase.STREAMING || phase() == TablePhase.CATCHING_UP;
  }

  boolean isRunning() {
    return activity == Activity.RUNNING;
  }

  /** Whether the table is off the workers, and is not going to start by itself. */
  boolean standsStill() {
    return activity == Activity.IDLE
        && (phase() == TablePhase.PAUSED || phase() == TablePhase.SOURCE_DROPPED);
  }

  /** Whether nothing keeps the table from being started now. */
  boolean isDue(Instant now) {
    return activity == Activity.IDLE
        && life.isDue(now)
        && possibleOrigins.stream().noneMatch(CoordinatedTable::followsLog);
  }
}
