package io.urutau.engine.protocol;

import io.urutau.error.CodedEvent;
import io.urutau.plan.TableRoute;
import io.urutau.state.DetachedTable;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.io.Serializable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the coordinator knows of one table, for the monitor.
 *
 * @param id see {@link TableGeneration#id}
 * @param since when the table entered its phase
 * @param error the table's last error, until it is streaming again
 * @param waitingFor what keeps the table's copy from going on, such as a lock
 * @param retryAt when the table starts again, if it is waiting for that
 * @param held where the table goes on; null if it is at the pipeline's position, or needs no log
 * @param sequence the sequence number of its stored state, or 0 if that is not known
 * @param position the position of the rows that readers see, if there are any and it is known
 */
public record TableSummary(
    int id,
    TableRoute route,
    TablePhase phase,
    Instant since,
    @Nullable StoredError error,
    @Nullable CodedEvent waitingFor,
    @Nullable Instant retryAt,
    DetachedTable.@Nullable HeldPosition held,
    long sequence,
    @Nullable String position)
    implements Serializable {}
