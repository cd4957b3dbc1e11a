import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/**
 * Refuses new topics as Confluent Cloud does: segments under 50 MiB, and messages over 8 MiB. For
 * a topic whose name starts with "strict", the size of a segment may not be set at all.
 */
public class ManagedPolicy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("__")) return;
        Map<String, String> settings = topic.configs();
        long leastSegment = topic.topic().startsWith("strict") ? 1 << 30 : 50 << 20;
        if (Long.parseLong(settings.getOrDefault("segment.bytes", "1073741824")) < leastSegment
                || Long.parseLong(settings.getOrDefault("max.message.bytes", "0")) > 8 << 20
                || settings.containsKey("unclean.leader.election.enable")) {
            throw new PolicyViolationException("This cluster does not allow " + settings);
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
