<?xml version="1.0" encoding="UTF-8"?>
<!-- Shared memory is the only transport: no socket is opened, and only processes on this machine that use
     shared memory too are seen. For the demo and the tests. Use it with FASTRTPS_DEFAULT_PROFILES_FILE.
     maxMessageSize stays at its default: larger is no faster, costs memory in every thread, and at 256 KiB
     Fast DDS 2.14 lost reliable images of some sizes. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="local" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- Over shared memory a newcomer's first announcements are often missed, and the next would be 3 s later. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>400000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
