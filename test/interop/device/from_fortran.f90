program from_fortran
  use, intrinsic :: iso_c_binding
  use device_graphs
  implicit none

  interface
    integer(c_int) function count_devices() bind(c)
      import
    end function

    type(c_ptr) function new_stream() bind(c)
      import
    end function

    type(c_ptr) function to_device(from, bytes, stream) bind(c)
      import
      type(c_ptr), value :: from, stream
      integer(c_size_t), value :: bytes
    end function

    subroutine to_host(to, from, bytes) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end subroutine
  end interface

  if (count_devices() == 0) then
    print "(a)", "skipped: the caller in Fortran has no GPU"
  else
    call sections_of_device_memory_bind_in_place(new_stream())
    call weights_go_to_the_device_and_back(new_stream())
  end if

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine sections_of_device_memory_bind_in_place(stream)
    type(c_ptr), intent(in) :: stream
    type(scale_handle) :: scale
    real(c_double), target :: host_u(4, 3), host_v(4, 3), host_total
    real(c_double), pointer :: u(:, :), v(:, :), total
    integer :: i, status
    host_u = reshape([(i, i=1, 12)], [4, 3])
    host_v = -1
    host_total = 100
    call c_f_pointer(to_device(c_loc(host_u), c_sizeof(host_u), stream), u, [4, 3])
    call c_f_pointer(to_device(c_loc(host_v), c_sizeof(host_v), stream), v, [4, 3])
    call c_f_pointer(to_device(c_loc(host_total), c_sizeof(host_total), stream), total)
    call scale%create()
    call scale%set_stream(stream)
    call scale%run(u(2:3, 1:3:2), 2d0, v(1:2, 2:3), total)
    call scale%run(host_u, 2d0, v, total, status)
    call check(status == device_graphs_refused, "the status of an array on the host")
    call check(index(scale%message(), "host pointer") > 0, "the message of an array on the host")
    call scale%synchronize()
    call to_host(c_loc(host_v), c_loc(v), c_sizeof(host_v))
    call to_host(c_loc(host_total), c_loc(total), c_sizeof(host_total))
    call check(all(nint(pack(host_v, .true.)) == [-1, -1, -1, -1, 4, 6, -1, -1, 20, 22, -1, -1]), "a section")
    call check(nint(host_total) == 126, "a scalar on the device")
    call scale%destroy()
  end subroutine

  subroutine weights_go_to_the_device_and_back(stream)
    type(c_ptr), intent(in) :: stream
    type(learn_handle) :: learn
    type(model_handle) :: model
    integer(c_int32_t), target :: host_rows(3)
    integer(c_int32_t), pointer :: rows(:)
    real(c_float), target :: host_y(2), table(3)
    real(c_float), pointer :: y(:)
    integer :: status
    host_rows = [2, 0, 3]
    host_y = 0
    call c_f_pointer(to_device(c_loc(host_rows), c_sizeof(host_rows), stream), rows, [3])
    call c_f_pointer(to_device(c_loc(host_y), c_sizeof(host_y), stream), y, [2])
    call learn%create()
    call learn%set_stream(stream)
    call model%create()
    call model%set("table", [1.0, 2.0, 3.0])
    call model%upload(stream)
    call learn%run(model, rows(1:2), y)
    call learn%synchronize()
    call to_host(c_loc(host_y), c_loc(y), c_sizeof(host_y))
    call check(all(nint(host_y) == [3, 1]), "the weights on the device")
    call learn%run(model, rows(2:3), y)
    call learn%synchronize(status)
    call check(status == device_graphs_refused, "the status of a bad index")
    call check(index(learn%message(), "the index 3 is out of range") > 0, "the message of a bad index")
    call model%download()
    call model%get("table", table)
    call check(all(nint(table) == [2, 4, 6]), "the updated weights")
    call learn%destroy()
    call model%destroy()
  end subroutine
end program
