package io.urutau.sink;

import io.urutau.plan.TableRoute;
import io.urutau.plan.TagSchedule;
import io.urutau.state.TableState;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.SortedSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A sink's ability to give one name to the snapshots that its tables have at one source position.
 * The engine chooses the names, and never uses one for two positions.
 */
public interface ConsistentTags {
  /** Matches the names that {@link #name} returns. They sort by their time. */
  Pattern NAME = Pattern.compile("at_\\d{8}_\\d{6}");

  /** Returns the name of the tag for a time of the source. */
  static String name(Instant time) {
    return DateTimeFormatter.ofPattern("'at_'uuuuMMdd_HHmmss", Locale.ROOT)
        .format(time.atOffset(ZoneOffset.UTC));
  }

  TagSchedule schedule();

  /** Fails if the destination does not keep tags. The pipeline record must exist. */
  void check();

  /**
   * Tags a target, and removes its tags beyond {@link TagSchedule#keep}. It may be repeated. It
   * fails with {@link SinkCodes#TAG_TOO_LATE} if no snapshot is known to have the rows any more.
   */
  void add(TagRequest request);

  /** Returns the names of the target's consistent tags, or none if it does not exist. */
  SortedSet<String> list(TableRoute route);

  /**
   * One table's part of a tag.
   *
   * @param snapshot the snapshot that the pipeline record names for the table
   * @param state the table's state at that snapshot, or null if it has committed since. While a
   *     table has this state, its current snapshot has the same rows
   * @param spared an older tag that must not be removed, because it is the newest that all tables
   *     have; null if there is none
   */
  record TagRequest(
      TableRoute route,
      String name,
      String snapshot,
      @Nullable TableState state,
      @Nullable String spared) {}
}
