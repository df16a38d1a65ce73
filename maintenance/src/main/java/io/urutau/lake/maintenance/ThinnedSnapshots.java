package io.urutau.lake.maintenance;

import io.urutau.lake.InterruptCheck;
import io.urutau.lake.ParallelFileTasks;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/**
 * Remembers the snapshots that thinning has taken out of a table's metadata, so that their files
 * stay until they would have expired, and are deleted then.
 *
 * <p>The snapshots between two that remain are listed in a chain of files, called pages. A table
 * property names the newest page of each chain, under the sequence number of the earlier snapshot.
 */
final class ThinnedSnapshots {
  /** Stands for the earlier snapshot where there is none. */
  private static final long BEFORE_ALL = 0;

  private static final Pattern PROPERTY =
      Pattern.compile(Pattern.quote(ReservedNames.THINNED) + "\\d{1,18}");

  /** The contents of one file, with the locations of the pages that it continues. */
  record Page(
      @StoredAs("snapshots") List<SnapshotFiles> snapshots,
      @StoredAs("earlier") List<String> earlier) {}

  private ThinnedSnapshots() {}

  /**
   * Returns the newest page of each chain, by the sequence number of the snapshot that it follows.
   */
  static NavigableMap<Long, String> chains(TableMetadata table) {
    NavigableMap<Long, String> chains = new TreeMap<>();
    table
        .properties()
        .forEach(
            (name, page) -> {
              if (PROPERTY.matcher(name).matches()) {
                chains.put(Long.parseLong(name.substring(ReservedNames.THINNED.length())), page);
              }
            });
    return chains;
  }

  /** Takes snapshots out of the draft, and lists them in new pages. */
  static void remove(StagedTableOperations draft, Collection<Snapshot> snapshots) {
    NavigableMap<Long, Snapshot> before = SnapshotHistory.of(draft.current());
    NavigableSet<Long> remaining = new TreeSet<>(before.keySet());
    snapshots.forEach(snapshot -> remaining.remove(snapshot.sequenceNumber()));
    remaining.add(BEFORE_ALL);

    Map<Long, Page> pages = new TreeMap<>();
    Function<Long, Page> pageOf =
        key -> pages.computeIfAbsent(key, unused -> new Page(new ArrayList<>(), new ArrayList<>()));
    for (Snapshot snapshot : snapshots) {
      pageOf
          .apply(remaining.floor(snapshot.sequenceNumber()))
          .snapshots()
          .add(SnapshotFiles.ofRemoved(snapshot));
    }
    NavigableMap<Long, String> chains = chains(draft.current());
    // Where another tool does the expiry, one chain takes up those whose snapshots it has removed.
    List<Long> abandoned =
        chains.keySet().stream().filter(key -> isAbandoned(key, before)).toList();
    if (abandoned.size() > 1) {
      pages.put(abandoned.get(0), new Page(List.of(), new ArrayList<>()));
    }
    Set<Long> continued = new HashSet<>();
    chains.forEach(
        (key, page) -> {
          Page next = pages.get(abandoned.contains(key) ? abandoned.get(0) : remaining.floor(key));
          if (next != null) {
            next.earlier().add(page);
            continued.add(key);
          }
        });

    Map<String, String> properties = new HashMap<>();
    ParallelFileTasks.map(
            pages.entrySet(),
            page -> Map.entry(ReservedNames.THINNED + page.getKey(), write(draft, page.getValue())))
        .forEach(property -> properties.put(property.getKey(), property.getValue()));
    continued.removeAll(pages.keySet());
    forget(draft, continued);
    draft.edit(table -> table.setProperties(properties).removeSnapshots(List.copyOf(snapshots)));
  }

  /** Returns the chains whose snapshots had all been replaced at this time. */
  static Map<Long, String> replacedBefore(TableMetadata table, long cutoffMillis) {
    NavigableMap<Long, Snapshot> history = SnapshotHistory.of(table);
    Map<Long, String> chains = chains(table);
    chains
        .keySet()
        .removeIf(
            key -> {
              Map.Entry<Long, Snapshot> next = history.higherEntry(key);
              return !isAbandoned(key, history)
                  && (next == null || next.getValue().timestampMillis() >= cutoffMillis);
            });
    return chains;
  }

  /** Removes the properties of these chains from the draft. */
  static void forget(StagedTableOperations draft, Set<Long> chains) {
    Set<String> names =
        chains.stream().map(key -> ReservedNames.THINNED + key).collect(Collectors.toSet());
    draft.edit(table -> table.removeProperties(names));
  }

  /**
   * Returns the snapshots of whole chains. A page that someone has deleted is left out.
   *
   * @param pages is given the location of each page
   */
  static List<SnapshotFiles> read(
      FileIO io, Collection<String> newestPages, Consumer<String> pages) {
    List<SnapshotFiles> snapshots = new ArrayList<>();
    Set<String> seen = new HashSet<>(newestPages);
    for (List<String> unread = List.copyOf(seen); !unread.isEmpty(); ) {
      InterruptCheck.check();
      unread.forEach(pages);
      List<Page> read = ParallelFileTasks.map(unread, location -> read(io, location));
      read.forEach(page -> snapshots.addAll(page.snapshots()));
      unread = read.stream().flatMap(page -> page.earlier().stream()).filter(seen::add).toList();
    }
    return snapshots;
  }

  /**
   * Whether another tool has expired the snapshot that the chain follows, and some of its files.
   */
  private static boolean isAbandoned(long chain, Map<Long, Snapshot> history) {
    return chain != BEFORE_ALL && !history.containsKey(chain);
  }

  private static String write(StagedTableOperations draft, Page page) {
    String location = draft.metadataFileLocation("thinned-" + UUID.randomUUID() + ".json");
    try (OutputStream file = draft.io().newOutputFile(location).createOrOverwrite()) {
      file.write(StateJson.write(page).getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return location;
  }

  private static Page read(FileIO io, String location) {
    try (InputStream file = io.newInputFile(location).newStream()) {
      return StateJson.read(
          new String(file.readAllBytes(), StandardCharsets.UTF_8), Page.class, location);
    } catch (NotFoundException e) {
      return new Page(List.of(), List.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
