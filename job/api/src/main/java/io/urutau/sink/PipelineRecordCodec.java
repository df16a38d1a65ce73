package io.urutau.sink;

import io.urutau.state.PipelineRecord;
import io.urutau.state.PipelineRecord.RecordedProgress;
import io.urutau.state.PipelineRecord.RecordedTable;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts the pipeline record to and from its stored text, so that a heartbeat's size depends on
 * the tables that change and not on all tables.
 *
 * <p>A record with many tables names a {@link TableList}, which the sink stores apart and seldom
 * replaces. The record itself then has only the tables that differ from that list.
 */
public final class PipelineRecordCodec {
  private static final int MAX_INLINE_TABLES = 32;

  /** A new list is stored once the record has this many tables for each that has just changed. */
  private static final int TABLES_PER_CHANGE = 8;

  private static final Pattern NAMES_A_LIST =
      Pattern.compile("\\{\\s*\"version\"[^,]*,\\s*\"tableList\"");

  private final String location;
  private volatile @Nullable NamedList cached;

  /** The tables as they were in the record with this sequence number. */
  public record TableList(
      @StoredAs("sequence") long sequence, @StoredAs("tables") Map<String, RecordedTable> tables) {}

  /** Returns the list of a name, or empty if it is gone. A name is never used for two lists. */
  public interface ListReader extends Function<String, Optional<TableList>> {}

  /** Stores a list and returns its name, or empty if that is not possible now. */
  public interface ListWriter extends Function<TableList, Optional<String>> {}

  /**
   * The stored form of a record that names a list.
   *
   * @param removed the list's tables that the record no longer has
   */
  record RecordWithList(
      @StoredAs("tableList") String list,
      @StoredAs("removed") List<String> removed,
      @StoredAs("record") PipelineRecord record) {}

  private record NamedList(String name, Map<String, RecordedTable> tables) {}

  /** Takes the place where the text is stored, for the message that says it is damaged. */
  public PipelineRecordCodec(String location) {
    this.location = location;
  }

  /** Returns the whole record. */
  public PipelineRecord parse(String text, ListReader lists) {
    RecordWithList stored = withList(text).orElse(null);
    if (stored == null) {
      return StateJson.read(text, PipelineRecord.class, location);
    }
    Map<String, RecordedTable> tables = new TreeMap<>(list(stored.list(), lists).tables());
    stored.removed().forEach(tables::remove);
    tables.putAll(tablesOf(stored.record()));
    return withTables(stored.record(), tables);
  }

  /** Returns the name of the list that the text needs, if any. */
  public Optional<String> listName(String text) {
    return withList(text).map(RecordWithList::list);
  }

  /** Returns the text that is to replace {@code current}. It may store a new list first. */
  public String write(
      Optional<String> current, PipelineRecord next, ListReader lists, ListWriter writer) {
    Map<String, RecordedTable> tables = tablesOf(next);
    if (tables.size() <= MAX_INLINE_TABLES || current.isEmpty()) {
      return StateJson.write(next);
    }
    NamedList base = listName(current.get()).map(name -> list(name, lists)).orElse(null);
    Map<String, RecordedTable> listed = base == null ? Map.of() : base.tables();
    Map<String, RecordedTable> changed = changedSince(listed, tables);
    List<String> removed =
        listed.keySet().stream().filter(name -> !tables.containsKey(name)).sorted().toList();
    int inline = changed.size() + removed.size();
    int justChanged = changedSince(tablesOf(parse(current.get(), lists)), tables).size();
    if (inline > MAX_INLINE_TABLES && inline > justChanged * TABLES_PER_CHANGE) {
      Optional<String> name = writer.apply(new TableList(next.sequence(), tables));
      if (name.isPresent()) {
        return StateJson.write(
            new RecordWithList(name.get(), List.of(), withTables(next, Map.of())));
      }
    }
    return StateJson.write(
        base == null ? next : new RecordWithList(base.name(), removed, withTables(next, changed)));
  }

  private Optional<RecordWithList> withList(String text) {
    return NAMES_A_LIST.matcher(text).lookingAt()
        ? Optional.of(StateJson.read(text, RecordWithList.class, location))
        : Optional.empty();
  }

  private NamedList list(String name, ListReader lists) {
    NamedList list = cached;
    if (list == null || !list.name().equals(name)) {
      TableList stored =
          lists
              .apply(name)
              .orElseThrow(
                  () -> StateJson.UNREADABLE.error(location, "its list of tables is missing"));
      list = new NamedList(name, stored.tables());
      cached = list;
    }
    return list;
  }

  private static Map<String, RecordedTable> changedSince(
      Map<String, RecordedTable> before, Map<String, RecordedTable> now) {
    Map<String, RecordedTable> changed = new TreeMap<>(now);
    changed
        .entrySet()
        .removeIf(table -> Objects.equals(before.get(table.getKey()), table.getValue()));
    return changed;
  }

  private static Map<String, RecordedTable> tablesOf(PipelineRecord record) {
    return record.progress() == null ? Map.of() : record.progress().tables();
  }

  private PipelineRecord withTables(PipelineRecord record, Map<String, RecordedTable> tables) {
    RecordedProgress progress = record.progress();
    if (progress == null) {
      throw StateJson.UNREADABLE.error(location, "it has a list of tables but no position");
    }
    return record.withTables(
        new RecordedProgress(progress.position(), progress.asOf(), tables),
        record.detached(),
        record.skipped());
  }
}
