package io.urutau.engine.coordinator;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TagSchedule;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.ConsistentTags.TagRequest;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.PipelineRecord.RecordedProgress;
import io.urutau.state.PipelineRecord.TagTimes;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives the snapshots that the pipeline record names one tag, once in each period of {@code
 * sink.consistentTags}. The tables are tagged in the background, so no commit waits for that.
 *
 * <p>A name is first claimed by a write of the record, and must be newer than the last claim. Only
 * the epoch that made that write uses the name, and only for the snapshots in that write. So a
 * crash or a takeover can leave a tag that some tables lack, but never one that names two
 * positions.
 *
 * <p>Only the coordinator's thread uses this class.
 */
final class ConsistentTagger {
  private static final Log LOG = Log.of(ConsistentTagger.class);

  private final @Nullable ConsistentTags tags;
  private final TableRoster roster;
  private final EventLoop.Scope scope;

  /** The time of this epoch's last tag, or before that of its first position. */
  private @Nullable Instant since;

  /** Whether the period of {@link #since} gets another tag, if it has no complete one. */
  private boolean owed = true;

  /** Whether the last tag was the second of its period. */
  private boolean repeated;

  /** The claim in the record that is being written. */
  private @Nullable Instant claim;

  private @Nullable Instant complete;
  private boolean hasTagged;
  private boolean hasGaps;
  private List<TagRequest> retries = List.of();
  private boolean busy;
  private boolean ended;

  ConsistentTagger(Sink sink, TableRoster roster, EventLoop.Scope scope) {
    this.tags = sink.consistentTags().orElse(null);
    this.roster = roster;
    this.scope = scope;
  }

  /** Whether tables are being tagged. */
  boolean isBusy() {
    return busy;
  }

  /**
   * Returns the record that is about to be written, with a new claim if a tag is due.
   *
   * @param mayClaim false if the record's position is not to be tagged
   */
  PipelineRecord describeIn(PipelineRecord record, boolean mayClaim) {
    claim = null;
    TagTimes stored = record.tags();
    if (stored != null && complete == null) {
      complete = stored.complete();
    }
    RecordedProgress progress = record.progress();
    if (tags != null && progress != null && mayClaim && !busy && !ended) {
      // A source's time that is far ahead would otherwise hold up all later tags.
      Instant time =
          Collections.min(List.of(progress.asOf(), Instant.now())).truncatedTo(ChronoUnit.SECONDS);
      if (isDue(tags.schedule(), time)
          && (stored == null || time.isAfter(stored.claimed()))
          && progress.tables().values().stream().anyMatch(table -> table.snapshot() != null)) {
        claim = time;
        return record.withTags(new TagTimes(time, complete));
      }
    }
    return stored == null ? record : record.withTags(new TagTimes(stored.claimed(), complete));
  }

  /**
   * Tags the tables if the record that was just stored has a new claim. Otherwise it tries again
   * those that had a temporary error, and are still streaming.
   *
   * @param last true if the run is about to end, so that later records start nothing
   */
  void onStored(PipelineRecord record, boolean last) {
    if (tags == null || busy || ended) {
      return;
    }
    ended = last;
    Instant time = claim;
    if (time != null) {
      repeated = hasTagged && !tags.schedule().isLaterPeriod(time, Objects.requireNonNull(since));
      since = time;
      owed = false;
      hasTagged = true;
      hasGaps = false;
      start(tags, requests(ConsistentTags.name(time), Objects.requireNonNull(record.progress())));
      return;
    }
    retries =
        retries.stream()
            .filter(request -> PipelineRecord.recordedTable(record, request.route()) != null)
            .toList();
    if (!retries.isEmpty()) {
      start(tags, retries);
    }
  }

  /** A tag that is owed waits for copies and for tables that catch up, so that they have it too. */
  private boolean isDue(TagSchedule schedule, Instant time) {
    if (since == null) {
      since = time;
    }
    return (complete == null || schedule.isLaterPeriod(time, complete))
        && (schedule.isLaterPeriod(time, since)
            || (owed
                && roster.all().stream()
                    .map(CoordinatedTable::phase)
                    .noneMatch(
                        phase -> phase == TablePhase.COPYING || phase == TablePhase.CATCHING_UP)));
  }

  private List<TagRequest> requests(String name, RecordedProgress progress) {
    String spared = complete == null ? null : ConsistentTags.name(complete);
    List<TagRequest> requests = new ArrayList<>();
    progress
        .tables()
        .forEach(
            (target, recorded) -> {
              if (recorded.snapshot() != null) {
                CoordinatedTable table = roster.find(target).orElseThrow();
                TableState state =
                    table.state != null && table.state.sequence() == recorded.sequence()
                        ? table.state
                        : null;
                requests.add(new TagRequest(table.route, name, recorded.snapshot(), state, spared));
              }
            });
    return requests;
  }

  private void start(ConsistentTags destination, List<TagRequest> requests) {
    busy = true;
    scope.inBackground(
        () -> tagAll(destination, requests),
        this::onFinished,
        outage ->
            onFinished(
                requests.stream()
                    .collect(Collectors.toMap(request -> request, request -> outage))));
  }

  /** Returns the failures. It throws if the whole destination is unreachable. */
  private static Map<TagRequest, UrutauException> tagAll(
      ConsistentTags destination, List<TagRequest> requests) {
    Map<TagRequest, UrutauException> failures = new LinkedHashMap<>();
    TableBatches.each(
        requests,
        TableBatches.DESTINATION_THREADS,
        request -> {
          destination.add(request);
          return request;
        },
        failures::put);
    return failures;
  }

  private void onFinished(Map<TagRequest, UrutauException> failures) {
    busy = false;
    retries =
        failures.keySet().stream()
            .filter(request -> Objects.requireNonNull(failures.get(request)).retryable())
            .toList();
    hasGaps |= failures.size() > retries.size();
    failures.forEach(
        (request, error) -> {
          if (error.is(SinkCodes.TAG_TOO_LATE)) {
            // The next record names a newer snapshot. One more tag in a period cannot crowd out the
            // old ones.
            owed = !repeated;
            LOG.event(error.event());
          } else {
            LOG.event(
                SinkCodes.NOT_TAGGED.event(
                    request.route().target(), request.name(), String.valueOf(error.getMessage())));
          }
        });
    if (failures.isEmpty() && !hasGaps) {
      complete = Objects.requireNonNull(since);
      LOG.info("the streaming tables have the tag {}", ConsistentTags.name(complete));
    }
  }
}
